#pragma once

#include <memory>

#include "operators/operator.hpp"

struct _p_KSP;  // NOLINT(bugprone-reserved-identifier): PETSc's name

namespace phaseline {

/// Solves with a Gram matrix of A by KSP: conjugate gradients, unless PETSc options with the
/// prefix `gram_` say otherwise. The matrix can be singular if the system is consistent. All
/// collective.
class GramSolver {
 public:
  /// A A' + shift I, which needs no iterations if the rows are orthonormal.
  static GramSolver of_rows(const Operator& A, bool orthonormal, double shift = 0);
  /// A' A
  static GramSolver of_columns(const Operator& A);

  bool is_identity() const { return !gram_ && shift_ == 0; }
  /// Improves `solution` until its residual has shrunk by `reduction`, or is at most `enough`.
  /// Returns whether it got there.
  bool solve(const Vector& right_side, Vector& solution, double reduction, double enough = 0,
             int most_iterations = 5000) const;
  /// The norm of the residual that the last solve left.
  double residual() const;

 private:
  GramSolver(std::unique_ptr<Operator> gram, double shift);

  struct Destroy {
    void operator()(_p_KSP* solver) const;
  };
  std::unique_ptr<Operator> gram_;
  double shift_;
  std::unique_ptr<_p_KSP, Destroy> solver_;
};

}  // namespace phaseline
