#include "command.hpp"
#include "core/memory.hpp"
#include "sweep/forecast.hpp"

namespace phaseline {
namespace {

int plan(const Arguments& arguments) {
  const Communicator world = Communicator::world();
  const double memory = memory_per_rank(world);
  world.on_root([&] {
    const Study study = read_study(arguments.operand, arguments.overrides, std::nullopt);
    fmt::print("{}", forecast(study, memory, arguments.typed));
  });
  return exit_status::done;
}

}  // namespace

Command plan_command() {
  return {
      .name = "plan",
      .operand = "INPUT",
      .summary = "Forecasts trials, memory, core-hours and output size, and prints an sbatch line.",
      .takes_overrides = true,
      .collective = true,
      .run = plan};
}

}  // namespace phaseline
