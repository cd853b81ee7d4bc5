#include "sweep/replay.hpp"

#include "command.hpp"
#include "core/errors.hpp"
#include "io/axis.hpp"

namespace phaseline {
namespace {

int replay_trial(const Arguments& arguments) {
  if (!arguments.options.contains("row") || !arguments.options.contains("output")) {
    throw InputError("replay needs --row R and --output FILE");
  }
  const Axis row("--row", Key::integer("row", "", {0, 1e15}, ""),
                 parse_override("--row=" + arguments.options.at("row")));
  if (row.size() > 1) row.refuse("replay takes one row");
  const Value number = row.value(
      0, [](const std::string& name) -> double { throw InputError("{} is not a number", name); });
  fmt::print("{}",
             replay(Communicator::world(), arguments.operand, std::get<Index>(number),
                    arguments.options.at("output"), arguments.options.contains("run-command")));
  return exit_status::done;
}

}  // namespace

Command replay_command() {
  return {.name = "replay",
          .operand = "RESULT",
          .summary = "Reruns one trial, and writes its matrix and vectors.",
          .options = {{"row", "R", "The trial's row in /trials, counted from 0."},
                      {"output", "FILE", "The HDF5 file to write."},
                      {"run-command", "", "Runs the stored command of an external solver."}},
          .collective = true,
          .run = replay_trial};
}

}  // namespace phaseline
