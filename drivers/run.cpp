#include <fmt/core.h>

#include "command.hpp"
#include "sweep/shard.hpp"
#include "sweep/study.hpp"
#include "sweep/sweep.hpp"

namespace phaseline {
namespace {

int run_study(const Arguments& arguments) {
  if (arguments.options.contains("shard")) Shard::parse(arguments.value_of("shard"));
  if (arguments.options.contains("print-output")) {
    Communicator::world().on_root([&] {
      const Study study = read_study(arguments.operand, arguments.overrides, std::nullopt);
      fmt::print("{}\n", (arguments.options.contains("shard")
                              ? Shard::parse(arguments.value_of("shard")).output(study.output())
                              : study.output())
                             .string());
    });
    return exit_status::done;
  }
  return carry_out(run_sweep, arguments);
}

}  // namespace

Command run_command() {
  return {.name = "run",
          .operand = "INPUT",
          .summary = "Runs a study, or resumes or extends it.",
          .options = {{"overwrite", "", "Discards what the output holds, and starts again."},
                      {"allow-new-code", "", "Continues a study that other code began."},
                      {"shard", "I/N", "Runs part I of N, counted from 1, into a file of its own."},
                      {"print-output", "", "Only checks the input, and prints the result's path."}},
          .takes_overrides = true,
          .collective = true,
          .run = run_study};
}

}  // namespace phaseline
