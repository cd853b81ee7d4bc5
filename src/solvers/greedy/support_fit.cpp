#include "solvers/greedy/support_fit.hpp"

#include <cblas.h>
#include <lapacke.h>

#include "core/dense.hpp"

namespace phaseline {

namespace {

/// By Cholesky's factorisation of the smaller Gram matrix. If that fails, x stays as it is.
void fit_directly(const Observation& data, const Support& support, std::span<const double> factors,
                  Vector& x) {
  const Eigen::MatrixXd columns =
      view(data.A.plain_columns(), data.y.space().size)(Eigen::indexing::all, support) *
      view(factors)(support).asDiagonal();
  const bool is_tall = columns.rows() >= columns.cols();
  const auto rows = static_cast<int>(columns.rows());
  const auto [side, depth] = std::minmax({rows, static_cast<int>(columns.cols())});
  Eigen::MatrixXd gram(side, side);
  cblas_dsyrk(CblasColMajor, CblasLower, is_tall ? CblasTrans : CblasNoTrans, side, depth, 1,
              columns.data(), rows, 0, gram.data(), side);
  Eigen::VectorXd solution = view(data.y.local());
  if (is_tall) solution = columns.transpose() * solution;
  if (LAPACKE_dposv(LAPACK_COL_MAJOR, 'L', side, 1, gram.data(), side, solution.data(), side) != 0)
    return;
  // Dependent columns can leave a pivot of rounding error, and not of zero.
  if (gram.diagonal().minCoeff() < 1e-6 * gram.diagonal().maxCoeff()) return;
  if (!is_tall) solution = columns.transpose() * solution;
  view(x.local())(support) = solution;
}

}  // namespace

SupportFit::SupportFit(const Observation& observation, const ColumnFactors& factors)
    : data_(observation),
      factors_(factors),
      restricted_(observation.A),
      gram_(GramSolver::of_columns(restricted_)),
      right_side_(observation.A.domain()) {}

double SupportFit::bytes(const ProblemSize& size, double entries) {
  const double columns = size.has_plain_columns() ? std::min(entries, size.N) : 0;
  return sizeof(double) * columns * (size.m + std::min(size.m, columns));
}

double SupportFit::improve(const Support& support, Vector& x, double reduction) {
  const Index unknowns = std::ssize(support) * reals_per_entry(x.space().field);
  const bool is_wide = x.space().group.sum(static_cast<double>(unknowns)) >
                       static_cast<double>(data_.y.space().reals());
  const std::span columns = data_.A.plain_columns();
  const std::span factors = restricted_.factors().local();
  std::ranges::fill(factors, 1);
  factors_.multiply(restricted_.factors());
  keep_only(support, restricted_.factors());
  keep_only(support, x);
  // From zero, conjugate gradients end at the solution of least norm.
  if (is_wide) set_zero(x);
  restricted_.adjoint(data_.y, right_side_);
  const double size = norm(right_side_);
  if (size == 0) {
    set_zero(x);
    return 0;
  }
  // On a nearly square support they are slow, so they get only as long as a factorisation takes.
  const auto patience = static_cast<int>(12 + std::min(unknowns, data_.y.space().size) / 16);
  if (columns.empty() || !gram_.solve(right_side_, x, reduction, 0, patience)) {
    if (!columns.empty()) fit_directly(data_, support, factors, x);
    gram_.solve(right_side_, x, reduction, columns.empty() ? 0 : 1e-13 * size);
  }
  return gram_.residual() / size;
}

}  // namespace phaseline
