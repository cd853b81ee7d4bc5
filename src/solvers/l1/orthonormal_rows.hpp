#pragma once

#include "solvers/equilibrated_system.hpp"

namespace phaseline {

/// Calls `start` on Q'x = b, whose rows are orthonormal and whose solutions are the least-squares
/// solutions of A x = y. A solve that leaves |A x - y| above `tolerance` times |y| has stalled.
/// It passes `observation` as it is if A is well-conditioned, or too large to factorize.
/// Collective.
std::unique_ptr<Iteration> start_on_orthonormal_rows(const Observation& observation,
                                                     const ProblemSize& size, double tolerance,
                                                     const IterationFactory& start);

/// Returns the memory that it takes on each rank.
double get_orthonormalization_bytes(const ProblemSize& size);

}  // namespace phaseline
