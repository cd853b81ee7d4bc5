#pragma once

#include <optional>

#include "solvers/convex/program.hpp"

namespace phaseline {

struct ActiveSetSolution {
  Vector x;
  /// The largest relative violation of the optimality conditions, beyond rounding error.
  double residual;
  /// If no x meets the constraint of bpdn: the least |A x - y|, which `x` attains.
  std::optional<double> least_misfit;
};

struct ActiveSetOptions {
  double tolerance;
  /// The typical squared column norm, for an operator whose entries are not known.
  double column_energy;
  /// The most columns that the factorization can hold.
  Index capacity;
};

/// Returns the most independent real columns that `A` can have.
Index get_max_rank(const Operator& A);

/// Solves any convex program by an active-set method whose accuracy depends neither on column
/// scales nor on the convergence of an iteration. It reads A through products. Returns nothing if
/// the active set outgrows `options.capacity`. Collective.
std::optional<ActiveSetSolution> solve_by_column_generation(const Program& program,
                                                            const ActiveSetOptions& options);

}  // namespace phaseline
