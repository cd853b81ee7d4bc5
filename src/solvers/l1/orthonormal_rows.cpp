// The rank of A is that of its normalized columns. The independent rows are then orthonormalized by
// Householder QR of their transpose, with sorted rows and column pivoting. That keeps the error of
// each column of A small relative to its own norm.
#include "solvers/l1/orthonormal_rows.hpp"

#include <lapacke.h>

#include <numeric>

#include "core/dense.hpp"
#include "operators/whole_matrix.hpp"

namespace phaseline {
namespace {

/// M P = Q R, by LAPACK's QR with column pivoting. Q has min(rows, columns) columns.
struct PivotedQr {
  Eigen::MatrixXd Q;
  Eigen::MatrixXd R;
  Eigen::ArrayX<lapack_int> order;

  explicit PivotedQr(Eigen::MatrixXd matrix)
      : order(Eigen::ArrayX<lapack_int>::Zero(matrix.cols())) {
    const auto rows = static_cast<lapack_int>(matrix.rows());
    const auto columns = static_cast<lapack_int>(matrix.cols());
    const lapack_int side = std::min(rows, columns);
    Eigen::VectorXd reflectors(side);
    LAPACKE_dgeqp3(LAPACK_COL_MAJOR, rows, columns, matrix.data(), rows, order.data(),
                   reflectors.data());
    order -= 1;
    R = matrix.topRows(side).triangularView<Eigen::Upper>();
    LAPACKE_dorgqr(LAPACK_COL_MAJOR, rows, side, side, matrix.data(), rows, reflectors.data());
    Q = matrix.leftCols(side);
  }
};

/// Q'x = b, on the reals of x.
struct OrthonormalSystem {
  Eigen::MatrixXd Q;
  Eigen::VectorXd b;
};

OrthonormalSystem orthonormalize_system(const Observation& observation) {
  const std::vector<double> entries = whole_real_matrix(observation.A);
  const std::vector<double> y = observation.y.space().group.all_gather(observation.y.local());
  const ConstMatrixView A = view(entries, std::ssize(y));
  const Eigen::VectorXd norms = A.colwise().norm();
  const PivotedQr range(A * (norms.array() > 0).select(norms.cwiseInverse(), 0).asDiagonal());
  const Index rank = std::max<Index>(1, (range.R.diagonal().array().abs() > 1e-13).count());
  const auto basis = range.Q.leftCols(rank);

  std::vector<Index> sorted(A.cols());
  std::iota(sorted.begin(), sorted.end(), 0);
  std::ranges::stable_sort(sorted, std::greater(), [&](Index j) { return norms[j]; });
  const Eigen::MatrixXd transposed = A.transpose() * basis;
  const PivotedQr rows(transposed(sorted, Eigen::indexing::all));
  const Eigen::VectorXd projected = basis.transpose() * view(std::span(y));
  OrthonormalSystem system{Eigen::MatrixXd(A.cols(), rank), projected(rows.order)};
  system.Q(sorted, Eigen::indexing::all) = rows.Q;
  rows.R.transpose().triangularView<Eigen::Lower>().solveInPlace(system.b);
  return system;
}

/// Q', of which each rank holds the columns for its entries of x. Its products count as A's.
class OrthonormalRows : public Operator {
 public:
  OrthonormalRows(const Operator& A, const Eigen::MatrixXd& Q)
      : Operator(A.domain(), Space::even(A.domain().group, Q.cols())),
        A_(A),
        local_(Q.middleRows(domain().local_reals().first, domain().local_reals().count)) {}

  void multiply(std::span<const double> x, std::span<double> y) const override {
    Eigen::VectorXd product = local_.transpose() * view(x);
    range().group.sum(flat(product));
    view(y) = product.segment(range().local.first, range().local.count);
    A_.count_calls(1);
  }

  void multiply_adjoint(std::span<const double> y, std::span<double> x) const override {
    const std::vector<double> all = range().group.all_gather(y);
    view(x).noalias() = local_ * view(std::span(all));
    A_.count_calls(1);
  }

 private:
  const Operator& A_;
  Eigen::MatrixXd local_;
};

class OrthonormalIteration : public ForwardingIteration {
 public:
  OrthonormalIteration(const Observation& observation, const OrthonormalSystem& system,
                       double tolerance, const IterationFactory& start)
      : original_(observation), tolerance_(tolerance), rows_(observation.A, system.Q) {
    view(b_.local()) = system.b.segment(b_.space().local.first, b_.space().local.count);
    inner_ = start({rows_, b_});
  }

  /// A x = y amplifies the method's own misfit, so the estimate is projected onto Q'x = b.
  Vector estimate() override {
    Vector x = inner_->estimate();
    Vector misfit(rows_.range());
    Vector correction(rows_.domain());
    const Index earlier_calls = original_.A.calls();
    rows_.apply(x, misfit);
    aypx(-1, b_, misfit);
    rows_.adjoint(misfit, correction);
    axpy(1, correction, x);
    // Observing the iterates must not change the product count.
    original_.A.count_calls(earlier_calls - original_.A.calls());
    return x;
  }

  void amend(Solution& solution) override {
    if (solution.status != Status::ok) return;
    const double misfit = original_.misfit(solution.estimate);
    if (misfit <= tolerance_) return;
    solution.status = Status::stalled;
    solution.trace.back() = misfit;
  }

 private:
  Observation original_;
  double tolerance_;
  OrthonormalRows rows_;
  Vector b_{rows_.range()};
};

}  // namespace

double get_orthonormalization_bytes(const ProblemSize& size) {
  const double entries =
      size.m * size.N *
      static_cast<double>(reals_per_entry(size.field) * reals_per_entry(size.A.field));
  // A random sparse matrix or a transform is cheaper to apply than its dense factor.
  const bool is_dense_or_users = size.A.deterministic || size.A.bytes >= size.m * size.N;
  constexpr double max_entries = 0x1p23;
  constexpr double copies = 6;
  return may_be_ill_conditioned(size.A) && is_dense_or_users && entries <= max_entries
             ? copies * sizeof(double) * entries
             : 0;
}

std::unique_ptr<Iteration> start_on_orthonormal_rows(const Observation& observation,
                                                     const ProblemSize& size, double tolerance,
                                                     const IterationFactory& start) {
  if (get_orthonormalization_bytes(size) == 0) return start(observation);
  return std::make_unique<OrthonormalIteration>(observation, orthonormalize_system(observation),
                                                tolerance, start);
}

}  // namespace phaseline
