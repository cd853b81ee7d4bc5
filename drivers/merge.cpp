#include "sweep/merge.hpp"

#include "command.hpp"

namespace phaseline {

Command merge_command() {
  return {.name = "merge",
          .operand = "RESULT",
          .summary = "Joins the shards that lie beside a study's output into it.",
          .options = {{"overwrite", "", "Replaces an output that holds other trials."},
                      {"allow-new-code", "", "Joins shards of different versions of the code."}},
          .run = [](const Arguments& arguments) {
            return conclude(merge_shards(request_of(arguments)));
          }};
}

}  // namespace phaseline
