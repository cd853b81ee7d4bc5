#pragma once

#include "operators/convolution/atom_layout.hpp"
#include "solvers/solver.hpp"

namespace phaseline {

/// Runs a method on y less its smooth background, and adds that to the estimate and to the parts.
/// The background at a sample is the mean of the means of all `windows` that cover it.
std::unique_ptr<Iteration> above_background(
    const Observation& observation, const AtomLayout& windows,
    const std::function<std::unique_ptr<Iteration>(const Observation&)>& start);

}  // namespace phaseline
