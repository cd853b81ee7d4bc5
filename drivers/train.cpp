#include <fmt/core.h>

#include "command.hpp"
#include "sweep/training_job.hpp"

namespace phaseline {
namespace {

int train_model(const Arguments& arguments) {
  if (!arguments.options.contains("print-output")) return carry_out(run_training, arguments);
  Communicator::world().on_root([&] {
    const JobRequest request{.input = arguments.operand, .overrides = arguments.overrides};
    fmt::print("{}\n", training_output(request).string());
  });
  return exit_status::done;
}

}  // namespace

Command train_command() {
  return {.name = "train",
          .operand = "INPUT",
          .summary = "Trains a regressor, a generator or a flow into a model file, or resumes.",
          .options = {{"overwrite", "", "Discards what the output holds, and starts again."},
                      {"allow-new-code", "", "Continues a run that other code began."},
                      {"print-output", "", "Only checks the input, and prints the model's path."}},
          .takes_overrides = true,
          .collective = true,
          .run = train_model};
}

}  // namespace phaseline
