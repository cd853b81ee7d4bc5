#pragma once

#include "solvers/convex/program.hpp"

// The entries whose weight is zero. All collective.
namespace phaseline {

/// Returns the value of `Program::unpenalized` for `penalty`.
L1Norm make_unpenalized_norm(const L1Norm& penalty, const Operator& A, double column_energy);

/// Returns y - A x for the x that fits y best with its penalized entries at zero.
Vector compute_unpenalized_residual(const Program& program, double column_energy);

}  // namespace phaseline
