#include "command.hpp"
#include "sweep/solving_job.hpp"

namespace phaseline {

Command solve_command() {
  return {.name = "solve",
          .operand = "INPUT",
          .summary = "Reconstructs from your own measurements.",
          .options = {{"overwrite", "", "Replaces a solution that has other settings."}},
          .takes_overrides = true,
          .collective = true,
          .run = [](const Arguments& arguments) { return carry_out(run_solving, arguments); }};
}

}  // namespace phaseline
