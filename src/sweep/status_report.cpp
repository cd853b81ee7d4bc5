#include "sweep/status_report.hpp"

#include <numeric>

#include "sweep/progress.hpp"
#include "sweep/store.hpp"
#include "sweep/trial_states.hpp"

namespace phaseline {

namespace {

/// In trial time. Points with no trials yet go by the cost model, scaled as the others were
/// measured; NaN if there are no others.
double seconds_outstanding(const Ledger& ledger) {
  std::vector<double> waiting(ledger.size());
  for (const Stretch& stretch : ledger.outstanding())
    waiting[stretch.point] += static_cast<double>(stretch.trials.count);
  double timed = 0;
  double untimed_cost = 0;
  std::array measured{0.0, 0.0};
  for (Index place = 0; place < ledger.size(); ++place) {
    const Trials& trials = ledger[place].trials;
    const double cost = experiments().make(ledger[place].settings)->demand().cost + trial_overhead;
    const auto count = static_cast<double>(trials.finished());
    const double seconds = std::reduce(trials.seconds().begin(), trials.seconds().end());
    measured = {measured[0] + seconds, measured[1] + count * cost};
    (count > 0 ? timed : untimed_cost) += waiting[place] * (count > 0 ? seconds / count : cost);
  }
  return timed + untimed_cost * measured[0] / measured[1];
}

std::string outlook(const std::filesystem::path& output, const Ledger& ledger, Index workers) {
  std::string lines;
  if (const Index saved = std::ssize(saved_states(StorePaths(output).states())); saved > 0)
    lines += fmt::format("  saved part way: {}\n", counted(saved, "trial"));
  const double seconds = seconds_outstanding(ledger) / static_cast<double>(workers);
  if (!std::isfinite(seconds)) return lines + "Time left: unknown until a trial has finished.\n";
  return lines + fmt::format("Time left: {} {}, with {} at a time.\n",
                             ledger.is_adaptive() ? "at least" : "about", format_duration(seconds),
                             counted(workers, "trial"));
}

}  // namespace

std::string status_report(const std::filesystem::path& output, const Ledger& ledger, bool running,
                          Index workers) {
  const Index finished = trial_count(ledger.finished());
  const Index outstanding = trial_count(ledger.outstanding());
  Index total = 0;
  double seconds = 0;
  std::map<std::string, Index> messages;
  for (Index point = 0; point < ledger.size(); ++point) {
    const Trials& trials = ledger[point].trials;
    total +=
        std::max(std::min(ledger[point].wanted(), ledger[point].own().count), trials.finished());
    seconds = std::accumulate(trials.seconds().begin(), trials.seconds().end(), seconds);
    for (const auto& [trial, message] : trials.messages()) ++messages[message];
  }

  const char* state = outstanding == 0 ? "complete" : "stopped";
  std::string report = fmt::format("{}: {}, {} of {} at {}, {} of trial time\n", output.string(),
                                   running ? "running" : state, finished, counted(total, "trial"),
                                   counted(ledger.size(), "point"), format_duration(seconds));
  for (std::size_t code = 1; code < status_names.size(); ++code) {
    if (const Index count = ledger.count(static_cast<Status>(code)); count > 0) {
      report += fmt::format("  {}: {}\n", status_names[code], counted(count, "trial"));
    }
  }
  constexpr int most_messages = 5;
  for (int shown = 0; const auto& [message, count] : messages) {
    if (shown++ < most_messages)
      report += fmt::format("  {}: {}\n", counted(count, "trial"), message);
  }
  if (outstanding > 0) report += outlook(output, ledger, workers);
  if (outstanding > 0 && !running) report += "Run the same command again to resume.\n";
  return report;
}

}  // namespace phaseline
