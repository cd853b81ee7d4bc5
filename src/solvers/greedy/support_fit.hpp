#pragma once

#include <memory>

#include "operators/equilibration.hpp"
#include "operators/gram_solver.hpp"
#include "operators/scaled_columns.hpp"
#include "solvers/greedy/selection.hpp"
#include "solvers/solver.hpp"

namespace phaseline {

/// Least squares on a support, by KSP, or by a factorisation where that is slow. Collective.
class SupportFit {
 public:
  /// It fits the coefficients of A F, for the F of `factors`, which must outlive it.
  SupportFit(const Observation& observation, const ColumnFactors& factors);

  /// What a factorisation takes, for a support of at most so many entries.
  static double bytes(const ProblemSize& size, double entries);

  /// Improves x, whose other entries become zero, until the gradient has shrunk by `reduction`.
  /// Returns the gradient's norm, relative to that at zero.
  double improve(const Support& support, Vector& x, double reduction);

 private:
  Observation data_;
  const ColumnFactors& factors_;
  ScaledColumns restricted_;
  GramSolver gram_;
  Vector right_side_;
};

}  // namespace phaseline
