#include "sweep/replay.hpp"

#include <cmath>

#include "core/group_guard.hpp"
#include "core/memory.hpp"
#include "core/runtime.hpp"
#include "core/version.hpp"
#include "io/array_file.hpp"
#include "io/atomic_file.hpp"
#include "io/named_files.hpp"
#include "sweep/behavior_changes.hpp"
#include "sweep/output_paths.hpp"
#include "sweep/result_file.hpp"
#include "sweep/study.hpp"

namespace phaseline {
namespace {

constexpr const char* replay_format = "phaseline replay";

struct StoredTrial {
  Settings settings;
  Index trial;
  std::vector<double> values;
  SolverSources solver_sources = {};
};

StoredTrial read_trial(const std::filesystem::path& result, Index row) {
  try {
    const ResultReader reader(result);
    if (row < 0 || row >= reader.rows()) {
      throw Error("it has {} rows, counted from 0, so no row {}", reader.rows(), row);
    }
    StoredTrial stored{reader.points().at(std::llround(reader.cell("point", row))),
                       std::llround(reader.cell("trial", row)),
                       {}};
    for (const Quantity& quantity : experiments().make(stored.settings)->quantities()) {
      stored.values.push_back(reader.cell(quantity.name, row));
    }
    stored.solver_sources = SolverSources::read(reader.file());
    stored.solver_sources
        .erase_installed();  // as with a newer Phaseline, the comparison shows any effect
    return stored;
  } catch (const std::exception& error) {
    throw InputError("cannot replay {}: {}", result.string(), error.what());
  }
}

/// Control characters could hide part of the text on a terminal.
std::string printable(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char letter) { return std::iscntrl(letter) != 0; }, '?');
  return text;
}

/// A result can come from anyone, so its command runs only when the user has seen it.
void check_files(const Settings& settings, bool runs_command) {
  if (settings.has("solver.command") && !runs_command) {
    throw InputError("this trial runs a command, in {}:\n  {}\nTo run it, add --run-command",
                     printable(settings.text(folder_key("solver.command"))),
                     printable(settings.text("solver.command")));
  }
  for (const std::string& key : file_keys(settings)) check_unchanged(settings, key);
}

/// Throws InputError unless PETSc has the options that the trial ran with.
void validate_petsc_options(const Settings& settings) {
  const std::string stored =
      settings.has(petsc_options_key) ? settings.text(petsc_options_key) : "";
  const std::string current = get_numerical_petsc_options();
  if (stored == current) return;
  throw InputError(
      "this trial ran with the PETSc options '{}', and this command has '{}'; give the same ones "
      "after --, in PETSC_OPTIONS or in .petscrc",
      printable(stored), current);
}

/// Writes what the trial was and what it measured, and sets that beside the stored values.
Table annotate(const hdf5::File& file, const StoredTrial& stored, Index row, const Record& record,
               const std::vector<Quantity>& quantities) {
  const std::string status(status_names[static_cast<std::size_t>(record.status)]);
  for (const auto& [name, value] : Row{{"format", replay_format},
                                       {"format_version", format_version},
                                       {"code_version", code_version()},
                                       {"settings", stored.settings.serialize()},
                                       {"row", row},
                                       {"trial", stored.trial},
                                       {"status", status}}) {
    file.set_attribute(name, value);
  }
  Table comparison;
  for (std::size_t i = 0; i < quantities.size(); ++i) {
    const auto& [name, type] = quantities[i];
    const bool is_real = type == Quantity::Type::real;
    const double measured = i < record.values.size() ? record.values[i] : std::nan("");
    const double value = !is_real && std::isnan(measured) ? -1 : measured;
    file.set_attribute(name, is_real ? Value(value) : Value(static_cast<Index>(value)));
    comparison.add({{"quantity", name}, {"stored", stored.values[i]}, {"replayed", value}});
  }
  return comparison;
}

}  // namespace

std::string replay(const Communicator& world, const std::filesystem::path& result, Index row,
                   const std::filesystem::path& output, bool runs_command) {
  const double memory = memory_per_rank(world);
  StoredTrial stored{};
  std::string target;
  world.on_root([&] {
    stored = read_trial(result, row);
    check_files(stored.settings, runs_command);
    validate_petsc_options(stored.settings);
    stored.solver_sources.validate_files(stored.settings);
    const double needed =
        make_experiment(stored.settings, world.size())->demand().bytes_per_rank(world.size());
    if (needed > memory) {
      throw InputError("this trial needs {} on a rank, which has {}; replay it on more nodes",
                       format_bytes(needed), format_bytes(memory));
    }
    target = StorePaths(output).result();
    prepare_output(target, replay_format);
  });
  stored.settings = Settings::parse(world.broadcast(stored.settings.serialize()));
  stored.trial = world.all_gather(stored.trial).front();
  target = world.broadcast(target);
  const double position = world.all_gather(stored.values).front();

  GroupGuard guard(world);
  const std::unique_ptr<Experiment> experiment = make_experiment(stored.settings, world.size());
  Record record;
  Table comparison;
  const auto write = [&](const hdf5::File& file) {
    ArrayFile sink(file, guard.group());
    guard.run_or_throw([&] {
      experiment->aim(position);
      record =
          experiment->trial(guard.group(), {stored.settings.integer("seed"), stored.trial}, &sink);
      stored.solver_sources.merge(SolverSources::decode(get_unreported_sources()));
    });
    sink.finish_writes();
  };
  write_atomically(world, target, scratch_beside(world, target), write,
                   [&](const hdf5::File& file) {
                     comparison = annotate(file, stored, row, record, experiment->quantities());
                   });
  if (!world.is_root()) return "";
  const std::string change = find_behavior_change(stored.settings, Trials(0));
  return comparison.to_text({"quantity", "stored", "replayed"}, comparison.rows()) +
         (change.empty() ? ""
                         : fmt::format("The instance is the same, but the stored values are of an "
                                       "earlier release, in which {}.\n",
                                       change)) +
         fmt::format("Wrote {}\n", output.string());
}

}  // namespace phaseline
