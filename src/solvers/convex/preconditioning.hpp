#pragma once

#include "solvers/convex/active_set_fallback.hpp"

namespace phaseline {

/// Starts a first-order `method`. If A has unequal columns and the penalty has no blocks, the
/// method solves the same program in the variables of `ColumnFactors`, with the weights rescaled to
/// match. Collective.
std::unique_ptr<Iteration> start_preconditioned(const Program& program,
                                                const OperatorTraits& traits,
                                                const ProgramMethod& method);

}  // namespace phaseline
