// Takes many small studies through one process, since starting one for each would take hours.
//
// Usage: run_each read|run LIST. Each line of LIST holds an input and its overrides, between tabs.
// Each gets a line of output: "refused", "accepted", "failed" or a trial's status, a tab, and the
// message or the trial's error.
#include <boost/algorithm/string.hpp>
#include <fstream>

#include "core/group_guard.hpp"
#include "core/memory.hpp"
#include "core/runtime.hpp"
#include "io/hdf5.hpp"
#include "sweep/study.hpp"
#include "sweep/summary.hpp"

namespace phaseline {
namespace {

Study study_on(const std::string& line) {
  std::vector<std::string> words;
  boost::split(words, line, boost::is_any_of("\t"));
  std::vector<Entry> overrides;
  std::transform(words.begin() + 1, words.end(), std::back_inserter(overrides), parse_override);
  return read_study(words.front(), overrides, gibibyte);
}

/// Runs the first trial, and summarises it as a result would.
std::string first_trial(const Settings& settings, const Communicator& group) {
  Ledger ledger;
  Ledger::Point& point = ledger[ledger.find_or_add(settings)];
  point.planned = 100;
  const std::unique_ptr<Experiment> experiment = make_experiment(settings, group.size());
  experiment->aim(ledger.outstanding().front().position);
  const Record record = experiment->trial(group, {settings.integer("seed"), 0}, nullptr);
  point.trials.extend(1);
  point.trials.set(0, record);
  summarize(ledger);

  const std::vector<Quantity> quantities = experiment->quantities();
  const auto error = std::ranges::find(quantities, "error", &Quantity::name);
  return fmt::format("{}\t{}", status_names[static_cast<std::size_t>(record.status)],
                     error == quantities.end() ? 0 : record.values[error - quantities.begin()]);
}

std::string outcome(const std::string& line, bool runs, GroupGuard& guard) {
  Study study;
  try {
    study = study_on(line);
  } catch (const InputError& error) {
    return fmt::format("refused\t{}", error.what());
  } catch (const std::exception& error) {
    return fmt::format("failed\twhile reading: {}", error.what());
  }
  if (!runs) return "accepted\t";
  std::string text;
  const auto error =
      guard.run([&] { text = first_trial(study.points.front().settings, guard.group()); },
                [](const std::string& message) { fmt::print(stderr, "{}\n", message); });
  return error ? "failed\t" + *error : text;
}

}  // namespace
}  // namespace phaseline

int main(int count, char** words) try {
  using namespace phaseline;
  if (count != 3) return 2;
  hdf5::initialize();
  const Runtime runtime;
  GroupGuard guard(Communicator::world());
  std::ifstream list(words[2]);
  for (std::string line; std::getline(list, line);) {
    std::string text = outcome(line, words[1] == std::string("run"), guard);
    std::ranges::replace(text, '\n', ' ');
    if (guard.group().is_root()) fmt::print("{}\n", text);
    std::fflush(stdout);
  }
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
