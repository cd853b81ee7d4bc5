#pragma once

#include "networks/flow.hpp"

namespace phaseline {

// The mean width E sup <g, u - v> of the set where a flow's log p(x) reaches a level, as the mean
// over so many normal vectors g.

/// Each supremum is exact, for an affine flow.
double ellipsoid_width(const Flow<float>& flow, double level, Index draws, const Stream& random);

/// For any flow, from points of the set that ascent finds, so it is a lower estimate.
double width_by_ascent(const Flow<float>& flow, double level, Index draws, Index steps,
                       const Stream& random);

}  // namespace phaseline
