#pragma once

#include <algorithm>
#include <map>
#include <vector>

#include "sweep/scheduler.hpp"
#include "sweep/store.hpp"

namespace phaseline {

/// Runs the real scheduling policy against a simulated clock.
struct Simulation {
  struct Load {
    /// What the cost model says, in nanoseconds.
    double cost;
    /// Trials take these times in turn.
    std::vector<double> seconds;
    Index trials;
  };

  int workers;
  /// Of a report and its answer, on their way.
  double latency = 2e-3;
  /// The coordinator does one thing at a time: a request, with each of its records; a checkpoint,
  /// with each new row; and now and then all rows again, as Store does.
  double request_seconds = 0;
  double record_seconds = 0;
  double row_seconds = 0;
  double checkpoint_seconds = 10;

  /// By point and trial.
  std::vector<std::vector<std::uint8_t>> runs = {};
  double seconds = 0;

  /// The share of the workers' time that trials take.
  double efficiency(const std::vector<Load>& loads) {
    std::vector<double> costs;
    for (const Load& load : loads) {
      costs.push_back(load.cost);
      runs.emplace_back(load.trials);
    }
    Scheduler scheduler(costs, workers);
    for (Index point = 0; point < std::ssize(loads); ++point)
      scheduler.add({point, {0, loads[point].trials}});
    std::multimap<double, std::vector<Part>> reports;
    for (int worker = 0; worker < workers; ++worker) reports.emplace(0, std::vector<Part>());
    double work = 0;
    for (int idle = 0; !reports.empty();) {
      auto report = reports.extract(reports.begin());
      seconds = std::max(seconds, report.key()) + request_seconds;
      for (const auto& [given, done, taken] : report.mapped()) {
        work += taken;
        seconds += record_seconds * static_cast<double>(done);
        unsaved += static_cast<double>(done);
        scheduler.measured(given.point, done, taken);
        scheduler.add({given.point, {given.trials.first + done, given.trials.count - done}});
      }
      for (++idle; idle > 0 && !scheduler.empty(); --idle)
        reports.insert(carry_out(scheduler.next(), loads));
      if (seconds > saved_at + checkpoint_seconds) store();
    }
    store();
    seconds += row_seconds * saved;
    return work / (seconds * workers);
  }

  struct Part {
    Stretch given;
    Index done;
    double seconds;
  };

  std::pair<double, std::vector<Part>> carry_out(const TrialBatch& batch,
                                                 const std::vector<Load>& loads) {
    std::vector<Part> parts;
    double elapsed = 0;
    for (const Stretch& stretch : batch.stretches) {
      Part& part = parts.emplace_back(Part{stretch, 0, 0});
      const std::vector<double>& times = loads[stretch.point].seconds;
      for (; part.done < stretch.trials.count && elapsed <= batch.seconds_allowed; ++part.done) {
        const Index trial = stretch.trials.first + part.done;
        ++runs[stretch.point][trial];
        part.seconds += times[trial % std::ssize(times)];
        elapsed += times[trial % std::ssize(times)];
      }
    }
    return {seconds + latency + elapsed, parts};
  }

  void store() {
    saved += unsaved;
    seconds += row_seconds * unsaved;
    if (++checkpoints == Store::most_checkpoints || seconds > next_merge) {
      seconds += row_seconds * saved;
      next_merge = seconds + Store::pause_after_merge(row_seconds * saved);
      checkpoints = 0;
    }
    unsaved = 0;
    saved_at = seconds;
  }

  double saved = 0;
  double unsaved = 0;
  double saved_at = 0;
  double next_merge = 0;
  Index checkpoints = 0;
};

}  // namespace phaseline
