#pragma once

#include <vector>

#include "core/communicator.hpp"

namespace phaseline {

/// This rank's places, rising, of the `count` largest values over all ranks, or of all if those are
/// fewer. Of equals, the earlier wins. Collective.
std::vector<Index> largest_values(const std::vector<double>& values, Index count,
                                  const Communicator& group);

}  // namespace phaseline
