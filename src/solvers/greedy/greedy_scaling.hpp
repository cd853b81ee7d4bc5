#pragma once

#include "solvers/equilibrated_system.hpp"

namespace phaseline {

/// Whether a greedy method equilibrates the rows of `A` when that changes no solution. Moderately
/// unequal rows stay, so that the method is the published one, and so do those of a random
/// ensemble, which are part of what a study of it measures. Collective.
bool has_distorting_rows(const Operator& A, const OperatorTraits& traits);

/// Keeps the row and column scales of a matrix from changing what a method recovers by least
/// squares on a support. The method itself normalizes the columns.
class GreedyScaling {
 public:
  explicit GreedyScaling(const Settings& settings);

  /// Starts `method` for `solver`, which must outlive the iteration, as must what `method` refers
  /// to. Collective.
  std::unique_ptr<Iteration> start(const Solver& solver, const OperatorTraits& traits,
                                   const Observation& observation,
                                   const IterationFactory& method) const;

 private:
  /// Whether the settings make y equal to A x.
  bool is_noiseless_;
  /// Whether y comes from a file, so that it can hold undeclared noise.
  bool fits_unknown_data_;
};

}  // namespace phaseline
