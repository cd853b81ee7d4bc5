#pragma once

#include <deque>

#include "sweep/study.hpp"

namespace phaseline {

/// What the trials of one point are expected to take.
struct PointForecast {
  double trial_count = 0;
  double core_seconds = 0;
  double longest_seconds = 0;
  /// The least run time on any number of ranks, since a round of trials waits for the one before.
  double critical_path_seconds = 0;
  /// The mean length of a trial's trace, and the pixels of a trial that keeps images.
  double trace_length = 0;
  double pixel_count = 0;
};

/// Runs trials of one point on this core, scaled down if they are large, to forecast that point and
/// similar ones. An adaptive experiment runs its real search.
class Pilot {
 public:
  /// Scales `point` down until a trial takes about `trial_seconds` and fits in `memory_bytes`.
  Pilot(const GridPoint& point, double trial_seconds, double memory_bytes);

  /// Runs further trials for about `seconds`, and at least one unless `is_complete()`.
  void run_for(double seconds);
  /// Whether further trials would not improve the forecast.
  bool is_complete() const;
  /// The estimated relative error of the forecast.
  double estimate_error() const;
  PointForecast forecast(const GridPoint& point) const;

  bool is_scaled_down() const { return is_scaled_down_; }
  /// Whether a stop request ended a trial, so that the forecast is a lower bound.
  bool was_interrupted() const { return was_interrupted_; }

 private:
  void run_trial(Index trial, double position);
  /// Queues the next round, unless trials are still queued.
  void refill_queue();
  /// Continues the search up to `trial_cap` with resampled records, and sums their seconds.
  PointForecast simulate_search(Index trial_cap) const;

  Settings settings_;
  Index trial_cap_;
  std::unique_ptr<Experiment> experiment_;
  bool is_scaled_down_ = false;
  bool was_interrupted_ = false;
  Trials trials_;
  /// The number and the position of each trial to run.
  std::deque<std::pair<Index, double>> queue_;
  /// Of the trials that ran, without their arrays.
  std::vector<Record> records_;
  double total_trace_length_ = 0;
  double pixel_count_ = 0;
};

}  // namespace phaseline
