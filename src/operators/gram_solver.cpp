#include "operators/gram_solver.hpp"

#include <petscksp.h>

#include "core/errors.hpp"

namespace phaseline {
namespace {

/// A A' or A' A.
template <bool OfRows>
class Gram : public Operator {
 public:
  explicit Gram(const Operator& A)
      : Operator(OfRows ? A.range() : A.domain(), OfRows ? A.range() : A.domain()),
        A_(A),
        between_((OfRows ? A.domain() : A.range()).local_reals().count) {}

  void multiply(std::span<const double> x, std::span<double> y) const override {
    OfRows ? A_.multiply_adjoint(x, between_.span()) : A_.multiply(x, between_.span());
    OfRows ? A_.multiply(between_.span(), y) : A_.multiply_adjoint(between_.span(), y);
    A_.count_calls(2);
  }
  void multiply_adjoint(std::span<const double> y, std::span<double> x) const override {
    multiply(y, x);
  }

 private:
  const Operator& A_;
  Buffer between_;
};

}  // namespace

GramSolver GramSolver::of_rows(const Operator& A, bool orthonormal, double shift) {
  return {orthonormal ? nullptr : std::make_unique<Gram<true>>(A), shift};
}

GramSolver GramSolver::of_columns(const Operator& A) {
  return {std::make_unique<Gram<false>>(A), 0};
}

GramSolver::GramSolver(std::unique_ptr<Operator> gram, double shift)
    : gram_(std::move(gram)), shift_(shift) {
  if (!gram_) return;
  if (shift != 0) check_petsc(MatShift(gram_->handle(), shift));
  KSP solver = nullptr;
  check_petsc(KSPCreate(gram_->domain().group.handle(), &solver));
  solver_.reset(solver);
  PC preconditioner = nullptr;
  check_petsc(KSPSetOperators(solver, gram_->handle(), gram_->handle()));
  check_petsc(KSPSetType(solver, KSPCG));
  check_petsc(KSPGetPC(solver, &preconditioner));
  check_petsc(PCSetType(preconditioner, PCNONE));
  check_petsc(KSPConvergedDefaultSetUIRNorm(solver));
  check_petsc(KSPSetOptionsPrefix(solver, "gram_"));
  check_petsc(KSPSetFromOptions(solver));
}

void GramSolver::Destroy::operator()(KSP solver) const { KSPDestroy(&solver); }

double GramSolver::residual() const {
  double norm = 0;
  if (gram_) check_petsc(KSPGetResidualNorm(solver_.get(), &norm));
  return norm;
}

bool GramSolver::solve(const Vector& right_side, Vector& solution, double reduction, double enough,
                       int most_iterations) const {
  if (!gram_) {
    copy(right_side, solution);
    scale(1 / (1 + shift_), solution);
    return true;
  }
  // Past rounding error, iterations on a singular system only drift.
  const double noise = 1e-15 * norm(right_side);
  check_petsc(KSPSetTolerances(solver_.get(), reduction, std::max({enough, noise, 1e-300}), 1e8,
                               most_iterations));
  // Starting from zero saves a product.
  check_petsc(
      KSPSetInitialGuessNonzero(solver_.get(), norm(solution) > 0 ? PETSC_TRUE : PETSC_FALSE));
  gram_->check(KSPSolve(solver_.get(), right_side.handle(), solution.handle()));
  KSPConvergedReason reason = KSP_CONVERGED_ITERATING;
  check_petsc(KSPGetConvergedReason(solver_.get(), &reason));
  return reason > 0;
}

}  // namespace phaseline
