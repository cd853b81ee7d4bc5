#pragma once

#include "solvers/solver.hpp"

namespace phaseline {

/// Basis pursuit from products alone, on any group and field.
std::unique_ptr<Iteration> start_splitting(const Observation& observation,
                                           Coefficients coefficients, bool orthonormal_rows,
                                           double tolerance);

Demand splitting_demand(const ProblemSize& size);

}  // namespace phaseline
