#include "command.hpp"
#include "networks/model_file.hpp"
#include "sweep/shard.hpp"
#include "sweep/status_report.hpp"
#include "sweep/store.hpp"
#include "sweep/trial_states.hpp"

namespace phaseline {
namespace {

/// The steps and the state of a model; nothing for any other file.
std::optional<std::pair<Index, std::string>> training_in(const std::filesystem::path& path) {
  try {
    const hdf5::File file = hdf5::File::open(path);
    if (file.text_attribute("format") != model_format) return std::nullopt;
    return std::pair(file.has_attribute("step") ? file.integer_attribute("step") : 0,
                     file.text_attribute("status"));
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::string progress_mark(const StorePaths& paths) {
  if (const auto training = training_in(paths.result())) return std::to_string(training->first);
  const Ledger ledger = load_stored(paths).ledger;
  Index saves = 0;
  for (const auto& [name, count] : saved_states(paths.states())) saves += count;
  const Index finished = trial_count(ledger.finished()) - ledger.count(Status::crashed);
  return saves > 0 ? fmt::format("{}+{}", finished, saves) : std::to_string(finished);
}

/// Empty if there is nothing.
std::string describe(const std::string& name) {
  const StorePaths paths(name);
  const bool running = FileLock::is_held(paths.lock());
  if (const auto training = training_in(paths.result()))
    return fmt::format("{}: {}, {} steps of training\n", name,
                       running ? "running" : training->second, training->first);
  const StoredStudy stored = load_stored(paths);
  return stored.ledger.size() == 0 && !running
             ? ""
             : status_report(name, stored.ledger, running, stored.workers);
}

int status(const Arguments& arguments) {
  if (arguments.options.contains("progress")) {
    fmt::print("{}\n", progress_mark(StorePaths(arguments.operand)));
    return exit_status::done;
  }
  std::string report = describe(arguments.operand);
  for (const std::filesystem::path& shard : shards_of(arguments.operand)) report += describe(shard);
  if (report.empty()) throw InputError("there is no result {}", arguments.operand);
  fmt::print("{}", report);
  return exit_status::done;
}

}  // namespace

Command status_command() {
  return {.name = "status",
          .operand = "RESULT",
          .summary = "Shows the progress of a study, of its shards, or of a training.",
          .options = {{"progress", "",
                       "Prints only a word that changes whenever stored work advances."}},
          .run = status};
}

}  // namespace phaseline
