#include "sweep/pilot.hpp"

#include <fmt/ranges.h>

#include <cmath>

#include "core/stop.hpp"
#include "core/stopwatch.hpp"
#include "io/axis.hpp"
#include "io/named_files.hpp"

namespace phaseline {
namespace {

constexpr Index max_pilot_trials = 4000;

/// Half the unknowns, with the same ratios between the sizes.
Settings halve_sizes(Settings point) {
  const auto halve = [&](const std::string& key, Index least) {
    if (is_known(point, key))
      point.set(key, std::max(std::min(least, point.integer(key)), point.integer(key) / 2));
  };
  for (const char* key : {"problem.m", "problem.k", "transition.resolution", "transition.start"})
    halve(key, 1);
  if (point.has("transition.along") &&
      (point.text("transition.along") == "k" || point.text("transition.along") == "m")) {
    for (const char* key : {"transition.low", "transition.high"}) {
      if (is_known(point, key)) point.set(key, std::ceil(point.real(key) / 2));
    }
  }
  if (!point.has("problem.shape")) {
    halve("problem.N", 1);
    return point;
  }
  std::vector<Index> sides = to_sides(point.text("problem.shape"));
  Index& longest = *std::ranges::max_element(sides);
  point.set("problem.N", point.integer("problem.N") / longest * ((longest + 1) / 2));
  longest = (longest + 1) / 2;
  point.set("problem.shape", fmt::to_string(fmt::join(sides, "x")));
  return point;
}

/// Files fix the sizes, and so does a search that leaves one open.
bool can_shrink(const Settings& point) {
  return file_keys(point).empty() && is_known(point, "problem.N");
}

double estimate_trial_cost(const Demand& demand) { return demand.cost + trial_overhead; }

/// Returns the settings of `point`, with fewer unknowns if a trial exceeds either limit.
Settings scale_down(const GridPoint& point, double trial_seconds, double memory_bytes) {
  constexpr Index min_unknowns = 4096;
  Settings settings = point.settings;
  for (const auto& [key, value] : point.demand.choices) settings.set(key, value);
  Demand demand = make_experiment(settings, 1)->demand();
  while (can_shrink(settings)) {
    const Index N = settings.integer("problem.N");
    const bool is_slow = demand.cost > 1e9 * trial_seconds && N > min_unknowns;
    if (N == 1 || (!is_slow && demand.bytes_per_rank(1) <= memory_bytes)) break;
    Settings smaller = halve_sizes(settings);
    try {
      demand = make_experiment(smaller, 1)->demand();
    } catch (const SettingError&) {
      break;  // another key, such as a block size, does not fit the smaller problem
    }
    settings = std::move(smaller);
  }
  return settings;
}

/// Returns one of the few records nearest to `position`; successive values of `trial` take each in
/// turn. `sorted` is ordered by position.
const Record& resample_near(const std::vector<const Record*>& sorted, double position,
                            Index trial) {
  const auto same = std::ranges::equal_range(
      sorted, position, {}, [](const Record* record) { return record->values[0]; });
  const Index margin = same.size() < 4 ? 2 : 0;
  const Index first = std::max<Index>(same.begin() - sorted.begin() - margin, 0);
  const Index end = std::min<Index>(same.end() - sorted.begin() + margin, std::ssize(sorted));
  // A large prime stride, since the search itself cycles through its positions.
  constexpr Index stride = 7919;
  return *sorted[first + trial * stride % 104729 % (end - first)];
}

}  // namespace

Pilot::Pilot(const GridPoint& point, double trial_seconds, double memory_bytes)
    : settings_(scale_down(point, trial_seconds, memory_bytes)),
      trial_cap_(std::min(point.trials, max_pilot_trials)),
      experiment_(make_experiment(settings_, 1)),
      is_scaled_down_(can_shrink(settings_) &&
                      settings_.at("problem.N") != point.settings.at("problem.N")),
      trials_(experiment_->quantities().size()) {
  refill_queue();
}

void Pilot::refill_queue() {
  if (!queue_.empty()) return;
  const std::vector<Proposal> round = experiment_->is_adaptive()
                                          ? experiment_->propose(trials_)
                                          : std::vector{Proposal{{0, trial_cap_}, std::nan("")}};
  for (const auto& [range, position] : round) {
    for (Index trial = range.first; trial < std::min(range.end(), trial_cap_); ++trial) {
      if (trials_.is_pending(trial)) queue_.emplace_back(trial, position);
    }
  }
  // From the middle of the range outward, in case the time ends within this round.
  if (experiment_->is_adaptive())
    std::rotate(queue_.begin(), queue_.begin() + std::ssize(queue_) / 2, queue_.end());
}

void Pilot::run_trial(Index trial, double position) {
  const Stopwatch clock;
  Record record{Status::undecided, {position}};
  try {
    if (experiment_->is_adaptive()) experiment_->aim(position);
    record = experiment_->trial(Communicator::self(), {settings_.integer("seed"), trial}, nullptr);
  } catch (const Stopped&) {
    was_interrupted_ = true;
  }
  record.seconds = clock.seconds();
  total_trace_length_ += static_cast<double>(std::exchange(record.trace, {}).size());
  double pixel_count = 0;
  for (const Image& image : std::exchange(record.images, {}))
    pixel_count += static_cast<double>(image.pixels.size());
  pixel_count_ = std::max(pixel_count_, pixel_count);
  trials_.extend(trial + 1);
  trials_.set(trial, record);
  records_.push_back(std::move(record));
}

void Pilot::run_for(double seconds) {
  const Stopwatch clock;
  while (!is_complete()) {
    const auto [trial, position] = queue_.front();
    queue_.pop_front();
    run_trial(trial, position);
    refill_queue();
    if (clock.seconds() >= seconds) break;
  }
}

bool Pilot::is_complete() const { return queue_.empty() || was_interrupted_; }

double Pilot::estimate_error() const {
  double sum = 0;
  double sum_of_squares = 0;
  for (const Record& record : records_) {
    sum += record.seconds;
    sum_of_squares += record.seconds * record.seconds;
  }
  // The standard error of the mean, plus a term for slow trials that have not occurred yet. A
  // search needs some rounds before it reaches the positions that take most of its time.
  const auto count = static_cast<double>(records_.size());
  const double relative_variance = std::max(0.0, sum_of_squares / (sum * sum) - 1 / count);
  if (!experiment_->is_adaptive()) return std::sqrt(relative_variance) + 0.3 / count;
  // The trials that a search needs grow with the square of the transition's width, which the pilot
  // knows to about 2 / sqrt(count).
  const double count_error = 4 * std::sqrt(1 / count - 1 / static_cast<double>(trial_cap_));
  return std::sqrt(relative_variance) + 10 / count + count_error;
}

PointForecast Pilot::simulate_search(Index trial_cap) const {
  std::vector<const Record*> sorted;
  sorted.reserve(records_.size());
  for (const Record& record : records_) sorted.push_back(&record);
  std::ranges::stable_sort(sorted, {}, [](const Record* record) { return record->values[0]; });

  // Past this count, the remaining trials are taken to be like the earlier ones.
  constexpr Index max_simulated_trials = 100'000;
  PointForecast forecast;
  Trials simulated(experiment_->quantities().size());
  while (simulated.size() < std::min(trial_cap, max_simulated_trials)) {
    const std::vector<Proposal> round = experiment_->propose(simulated);
    if (round.empty()) return forecast;
    double slowest_seconds = 0;
    for (const auto& [range, position] : round) {
      for (Index trial = range.first; trial < std::min(range.end(), trial_cap); ++trial) {
        const bool has_run = !trials_.is_pending(trial) && trials_.values(0)[trial] == position;
        Record record = has_run ? trials_.record(trial) : resample_near(sorted, position, trial);
        record.values[0] = position;
        simulated.extend(trial + 1);
        simulated.set(trial, record);
        ++forecast.trial_count;
        forecast.core_seconds += record.seconds;
        slowest_seconds = std::max(slowest_seconds, record.seconds);
      }
    }
    forecast.critical_path_seconds += slowest_seconds;
  }
  forecast.core_seconds *= static_cast<double>(trial_cap) / forecast.trial_count;
  forecast.trial_count = static_cast<double>(trial_cap);
  return forecast;
}

PointForecast Pilot::forecast(const GridPoint& point) const {
  const auto sample_count = static_cast<double>(records_.size());
  const double longest_seconds = std::ranges::max(records_, {}, &Record::seconds).seconds;
  PointForecast forecast;
  if (experiment_->is_adaptive()) {
    forecast = simulate_search(point.trials);
  } else {
    forecast.trial_count = static_cast<double>(point.trials);
    for (const Record& record : records_)
      forecast.core_seconds += record.seconds * forecast.trial_count / sample_count;
    forecast.critical_path_seconds = longest_seconds;
  }
  const double cost_ratio =
      estimate_trial_cost(point.demand) / estimate_trial_cost(experiment_->demand());
  forecast.core_seconds *= cost_ratio;
  forecast.critical_path_seconds *= cost_ratio;
  forecast.longest_seconds = longest_seconds * cost_ratio;
  forecast.trace_length = total_trace_length_ / sample_count;
  // The landscape of a generator has a fixed size, but every other image has N pixels.
  const bool scales_with_signal = pixel_count_ > 0 && point.settings.has("solver.name");
  forecast.pixel_count = scales_with_signal ? pixel_count_ * point.settings.real("problem.N") /
                                                  settings_.real("problem.N")
                                            : pixel_count_;
  return forecast;
}

}  // namespace phaseline
