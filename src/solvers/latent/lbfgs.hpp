#pragma once

#include <functional>
#include <span>

#include "core/index.hpp"

namespace phaseline {

/// Returns the value at a point, and writes the gradient.
using SmoothFunction =
    std::function<double(std::span<const double> point, std::span<double> gradient)>;

/// TAO's limited-memory BFGS on this rank alone, until a line search fails or the evaluations are
/// used up. It returns no point, as the function sees them all.
void minimise_by_lbfgs(const SmoothFunction& function, std::span<const double> start,
                       Index evaluations);

}  // namespace phaseline
