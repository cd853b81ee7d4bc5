#include "sweep/scheduler.hpp"

#include <cmath>

namespace phaseline {
namespace {

// A request takes about a millisecond, and the trials of a batch are lost with a killed job.
constexpr double longest_batch = 0.5;
constexpr double shortest_batch = 0.02;
/// What a request may take of the coordinator's time.
constexpr double request_seconds = 1e-4;
/// A message stays small.
constexpr Index most_trials = 50'000;

}  // namespace

Scheduler::Scheduler(const std::vector<double>& costs, int workers) : workers_(workers) {
  points_.reserve(costs.size());
  for (const double cost : costs) points_.push_back({cost + trial_overhead});
}

double Scheduler::seconds_each(const Point& point) const {
  return point.timed > 0 ? point.seconds / static_cast<double>(point.timed)
                         : point.cost * seconds_per_cost_;
}

void Scheduler::account(const Point& point, double sign) {
  const double trials = sign * static_cast<double>(point.waiting);
  if (point.timed > 0) {
    timed_seconds_waiting_ += trials * seconds_each(point);
  } else {
    untimed_cost_waiting_ += trials * point.cost;
  }
}

void Scheduler::add(const Stretch& stretch) {
  if (stretch.trials.count == 0) return;
  Point& point = points_[stretch.point];
  account(point, -1);
  point.waiting += stretch.trials.count;
  account(point, 1);
  waiting_.emplace(point.cost, stretch);
}

void Scheduler::measured(Index place, Index trials, double seconds) {
  if (trials == 0) return;
  Point& point = points_[place];
  account(point, -1);
  point.timed += trials;
  point.seconds += seconds;
  account(point, 1);
  // Work goes out in order of cost, so the latest point says most about the next.
  seconds_per_cost_ = seconds_each(point) / point.cost;
}

double Scheduler::seconds_waiting() const {
  if (seconds_per_cost_ == 0) return std::nan("");
  return std::max(0.0, timed_seconds_waiting_ + untimed_cost_waiting_ * seconds_per_cost_);
}

double Scheduler::seconds_for(const std::vector<Stretch>& stretches) const {
  double seconds = 0;
  for (const auto& [point, trials, position] : stretches)
    seconds += static_cast<double>(trials.count) * seconds_each(points_[point]);
  return seconds;
}

TrialBatch Scheduler::next() {
  const bool calibrated = seconds_per_cost_ > 0;
  // One coordinator serves all, so many workers must each ask less often.
  const double crowd = request_seconds * workers_;
  const double length =
      calibrated ? std::clamp(seconds_waiting() / (2 * workers_), std::max(shortest_batch, crowd),
                              std::max(longest_batch, 8 * crowd))
                 : 0;
  TrialBatch batch{.stretches = {}, .seconds_allowed = 2 * length};
  double time_left = length;
  Index trials_left = most_trials;
  while (!waiting_.empty()) {
    Stretch& stretch = waiting_.begin()->second;
    Point& point = points_[stretch.point];
    const double fitting = calibrated ? time_left / seconds_each(point) : 0;
    auto count = static_cast<Index>(
        std::min(fitting, static_cast<double>(std::min(trials_left, stretch.trials.count))));
    if (batch.stretches.empty()) count = std::max<Index>(count, 1);
    if (count <= 0) break;

    batch.stretches.push_back({stretch.point, {stretch.trials.first, count}, stretch.position});
    time_left -= static_cast<double>(count) * seconds_each(point);
    trials_left -= count;
    account(point, -1);
    point.waiting -= count;
    account(point, 1);
    stretch.trials = {stretch.trials.first + count, stretch.trials.count - count};
    if (stretch.trials.count == 0) waiting_.erase(waiting_.begin());
  }
  return batch;
}

}  // namespace phaseline
