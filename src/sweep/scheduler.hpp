#pragma once

#include <map>
#include <vector>

#include "sweep/ledger.hpp"

namespace phaseline {

struct TrialBatch {
  std::vector<Stretch> stretches;
  /// A worker that has spent this long gives the rest back: the estimate was wrong.
  double seconds_allowed = 0;
};

/// The policy that cuts work into batches: longest trials first, in batches that shrink towards
/// the end. It has no clock and sends no messages, so it can be simulated.
class Scheduler {
 public:
  /// `costs` has each point's rough nanoseconds for a trial, which measured times then calibrate.
  Scheduler(const std::vector<double>& costs, int workers);

  /// New work, or work that a worker gave back.
  void add(const Stretch& stretch);
  /// Empty if nothing is waiting.
  TrialBatch next();
  void measured(Index point, Index trials, double seconds);

  bool empty() const { return waiting_.empty(); }
  /// The core-seconds that waiting trials should take; NaN before any has been measured.
  double seconds_waiting() const;
  double seconds_for(const std::vector<Stretch>& stretches) const;

 private:
  struct Point {
    double cost;
    Index waiting = 0;
    Index timed = 0;
    double seconds = 0;
  };

  double seconds_each(const Point& point) const;
  /// Adds the point's share of the waiting work to the totals, or takes it away.
  void account(const Point& point, double sign);

  std::vector<Point> points_;
  int workers_;
  std::multimap<double, Stretch, std::greater<>> waiting_;
  double seconds_per_cost_ = 0;
  double timed_seconds_waiting_ = 0;
  double untimed_cost_waiting_ = 0;
};

}  // namespace phaseline
