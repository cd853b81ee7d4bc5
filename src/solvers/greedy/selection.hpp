#pragma once

#include <vector>

#include "core/vector.hpp"

namespace phaseline {

/// Places among this rank's entries, rising.
using Support = std::vector<Index>;

/// The `count` entries of largest modulus over all ranks, or all that are not zero if those are
/// fewer. Of equals, the earlier wins. Collective.
Support largest_entries(const Vector& v, Index count);

/// Sets all other entries to zero.
void keep_only(const Support& support, Vector& v);

}  // namespace phaseline
