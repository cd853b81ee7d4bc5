#include <algorithm>
#include <optional>

#include "command.hpp"
#include "core/communicator.hpp"
#include "core/errors.hpp"
#include "core/group_guard.hpp"
#include "core/runtime.hpp"
#include "core/stop.hpp"
#include "core/version.hpp"
#include "io/hdf5.hpp"
#include "io/spelling.hpp"
#include "program.hpp"

namespace phaseline {
namespace {

using Words = std::vector<std::string>;

const std::vector<Command>& commands() {
  static const std::vector<Command> all{run_command(),   plan_command(),   status_command(),
                                        merge_command(), replay_command(), solve_command(),
                                        train_command(), theory_command(), list_command()};
  return all;
}

std::string overview() {
  std::string text =
      "Phaseline measures where recovery methods for inverse problems stop working.\n\n"
      "Usage: [mpirun -n RANKS] phaseline COMMAND [-- PETSC_OPTIONS]\n\n";
  for (const Command& command : commands()) {
    text += fmt::format("  {:<32}{}\n", command.synopsis(), command.summary);
  }
  return text + "\nExit status: 0 done, 2 bad input, 75 stopped and resumable, 1 anything else.\n";
}

const Command* find_command(const Words& words) {
  if (words.empty()) return nullptr;
  const auto command = std::ranges::find(commands(), words.front(), &Command::name);
  return command == commands().end() ? nullptr : &*command;
}

bool wants_help(const Words& words) {
  return std::ranges::any_of(words, [](auto& word) { return word == "--help" || word == "-h"; });
}

int run_serial(const Words& words) {
  const Command* command = find_command(words);
  if (wants_help(words) || words == Words{"help"}) {
    fmt::print("{}", command != nullptr ? command->help() : overview());
  } else if (words == Words{"--version"}) {
    fmt::print("phaseline {}\n", code_version());
  } else if (command != nullptr) {
    return command->run(command->parse({words.begin() + 1, words.end()}));
  } else if (words.empty()) {
    throw InputError("a command is missing\n\n{}", overview());
  } else {
    Words names;
    for (const Command& known : commands()) names.push_back(known.name);
    throw InputError("unknown command '{}'; did you mean {}?", words.front(),
                     nearest_name(words.front(), names));
  }
  return exit_status::done;
}

/// Runs `command` on all ranks. An error on any of them is thrown on all, or else aborts the job.
int run_collective(const Command& command, const Words& arguments) {
  const Communicator world = Communicator::world();
  int status = exit_status::done;
  bool is_bad_input = false;
  const auto run_command = [&] {
    try {
      status = command.run(command.parse(arguments));
    } catch (const InputError&) {
      is_bad_input = true;
      throw;
    }
  };
  const std::optional<std::string> error = GroupGuard(world).run(run_command, abort_job);
  if (!error) return status;
  if (world.max(is_bad_input ? 1 : 0) > 0) throw InputError("{}", *error);
  throw Error("{}", *error);
}

int run(Words words) {
  const auto separator = std::ranges::find(words, "--");
  const Words petsc_options(separator + (separator == words.end() ? 0 : 1), words.end());
  words.erase(separator, words.end());
  const Command* command = find_command(words);
  const bool collective = command != nullptr && command->collective && !wants_help(words);
  // Before MPI starts, which takes long enough for a signal to arrive.
  if (collective && (command->name == "run" || command->name == "train")) stop_on_signals();

  hdf5::initialize();
  std::optional<Runtime> runtime;
  const auto speaks = [&] { return !runtime || Communicator::world().is_root(); };
  try {
    // Only a sweep has a second thread that calls MPI, its coordinator.
    const auto callers = collective && command->name == "run" ? Runtime::MpiCallers::any_thread
                                                              : Runtime::MpiCallers::main_thread;
    if (collective || Runtime::launched()) runtime.emplace(petsc_options, callers);
    if (collective) return run_collective(*command, {words.begin() + 1, words.end()});
    return speaks() ? run_serial(words) : exit_status::done;
  } catch (const std::exception& error) {
    if (speaks()) fmt::print(stderr, "phaseline: {}\n", error.what());
    return dynamic_cast<const InputError*>(&error) != nullptr ? exit_status::bad_input
                                                              : exit_status::failed;
  }
}

}  // namespace

int run_program(int argc, char** argv) { return run({argv + 1, argv + argc}); }

}  // namespace phaseline
