#pragma once

#include "operators/operator.hpp"

namespace phaseline {

/// The largest singular value, from below and to about a percent, by Lanczos's method. Collective.
double estimate_norm(const Operator& A);

}  // namespace phaseline
