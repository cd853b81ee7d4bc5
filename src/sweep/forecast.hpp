#pragma once

#include <string>
#include <vector>

#include "sweep/study.hpp"

namespace phaseline {

/// Says what a study will need: trials, memory, group size, core-hours and disk. It times a few
/// trials on this core, scaled down where they are large, and so takes some seconds. It ends
/// with the sbatch line for `arguments`, which are the input and its overrides as typed.
std::string forecast(const Study& study, double memory_of_this_rank,
                     const std::vector<std::string>& arguments);

}  // namespace phaseline
