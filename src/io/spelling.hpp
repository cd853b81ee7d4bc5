#pragma once

#include <string>
#include <vector>

namespace phaseline {

/// The candidate that `typed` most likely stands for. Names can have a section, as in "a.b".
std::string nearest_name(const std::string& typed, const std::vector<std::string>& candidates);

}  // namespace phaseline
