#pragma once

#include <optional>

#include "experiments/experiment.hpp"
#include "formulas/l1_curve.hpp"
#include "problems/problem.hpp"

namespace phaseline {

/// Decides which theory of l1 recovery applies to a problem and a solver.
class L1Theory {
 public:
  L1Theory(const Problem& problem, const Solver& solver);

  /// The Gaussian ensemble's asymptotic threshold in k, whether or not it applies.
  double gaussian_threshold() const;
  /// For a transition along k: midpoint_theory and width_theory.
  Theory of_threshold() const;
  /// For a transition along m: midpoint_theory, and what other arguments predict.
  Theory of_measurements(Index k) const;
  /// For recovery at k: success_theory.
  Theory of_success(Index k) const;

 private:
  Theory named_curve() const;

  Index N_;
  Index m_;
  bool is_sparse_;
  Coefficients coefficients_;
  Universality universality_ = Universality::none;
};

}  // namespace phaseline
