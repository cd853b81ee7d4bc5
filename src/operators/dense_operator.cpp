#include "operators/dense_operator.hpp"

#include <Eigen/Cholesky>

#include "core/dense.hpp"
#include "core/errors.hpp"
#include "core/stop.hpp"

namespace phaseline {

namespace {

template <class Entry>
using Matrix = Eigen::Matrix<Entry, Eigen::Dynamic, Eigen::Dynamic>;

template <class Entry>
Eigen::Map<Matrix<Entry>> matrix_of(const Buffer& entries, Index rows) {
  const std::span all = as_entries<Entry>(entries.span());
  return {all.data(), rows, std::ssize(all) / rows};
}

bool is_mostly_zero(auto entries) {
  return 2 * std::count(entries.begin(), entries.end(), 0.0) > std::ssize(entries);
}

/// y = A x. Sparse solvers and sparse signals make most products, so zeros are skipped.
template <class Entry>
void combine_columns(const auto& A, std::span<const Entry> x, auto y) {
  if (!is_mostly_zero(x)) {
    y.noalias() = A * view(x);
    return;
  }
  y.setZero();
  std::array<Index, 4> j{};
  std::size_t held = 0;
  for (Index column = 0; column < std::ssize(x); ++column) {
    j[held] = column;
    held += x[column] != 0.0 ? 1 : 0;
    if (held < j.size()) continue;
    y += x[j[0]] * A.col(j[0]) + x[j[1]] * A.col(j[1]) + x[j[2]] * A.col(j[2]) +
         x[j[3]] * A.col(j[3]);
    held = 0;
  }
  for (const Index column : std::span(j).first(held)) y += x[column] * A.col(column);
}

/// Y = A X for a sparse X, a strip of rows at a time, which then stays in the cache for all of X.
void multiply_sparse_batch(const ConstMatrixView& A, const ConstMatrixView& X, MatrixView& Y) {
  std::vector<std::pair<Index, double>> terms;
  std::vector<std::size_t> ends;
  std::size_t kept = 0;
  for (const auto& x : X.colwise()) {
    terms.resize(kept + x.size());
    for (Index j = 0; j < x.size(); ++j) {
      terms[kept] = {j, x[j]};
      kept += x[j] != 0 ? 1 : 0;
    }
    ends.push_back(kept);
  }
  constexpr int strip = 32;
  using Strip = Eigen::Matrix<double, strip, Eigen::Dynamic>;
  Strip rows = Strip::Zero(strip, A.cols());
  for (Index first = 0; first < A.rows(); first += strip) {
    const Index height = std::min<Index>(strip, A.rows() - first);
    rows.topRows(height) = A.middleRows(first, height);
    for (std::size_t i = 0, term = 0; i < ends.size(); ++i) {
      Eigen::Vector<double, strip> sum = Eigen::Vector<double, strip>::Zero();
      for (; term < ends[i]; ++term) sum += terms[term].second * rows.col(terms[term].first);
      Y.col(static_cast<Index>(i)).segment(first, height) = sum.head(height);
    }
  }
}

// Shifted Cholesky QR (Fukaya, Kannan, Nakatsukasa, Yamamoto and Yanagisawa, 2020): all matrix
// products, and one reduction a pass.
template <class Entry>
void orthonormalize(const Buffer& entries, Index rows, const Communicator& group) {
  auto A = matrix_of<Entry>(entries, rows);
  const Buffer reals(A.rows() * A.rows() * (std::is_same_v<Entry, Complex> ? 2 : 1));
  auto gram = matrix_of<Entry>(reals, A.rows());
  Eigen::LLT<Matrix<Entry>> cholesky(A.rows());
  constexpr int most_passes = 8;
  for (int pass = 0; pass < most_passes; ++pass) {
    throw_if_stopped(group);
    gram.setZero();
    if (A.cols() > 0) gram.template selfadjointView<Eigen::Lower>().rankUpdate(A);
    group.sum(reals.span());
    const bool definite = cholesky.compute(gram).info() == Eigen::Success;
    if (!definite) {
      gram.diagonal().array() += 1e-12 * gram.trace();
      cholesky.compute(gram);
    }
    if (A.cols() > 0) cholesky.matrixL().solveInPlace(A);
    // A pass leaves an error of about the rounding unit times the Gram matrix's condition number.
    if (definite && cholesky.rcond() > 1e-3) return;
  }
  throw Error("the {} rows of a random matrix are dependent", A.rows());
}

}  // namespace

DenseOperator::DenseOperator(const Communicator& group, Index rows, Index columns, Field field)
    : Operator(Space::even(group, columns, field), Space::even(group, rows, field)),
      MatrixScales(static_cast<const Operator&>(*this)),
      entries_(range().reals() * domain().local.count),
      block_(even_share(rows, 0, group.size()).count * reals_per_entry(field)) {}

// Products go one rank's rows at a time, so that no rank holds all of y.
void DenseOperator::multiply(std::span<const double> x, std::span<double> y) const {
  const Communicator& group = range().group;
  with_entry_type(range().field, [&]<class Entry>(Entry) {
    const auto A = matrix_of<Entry>(entries_, range().size);
    for (int owner = 0; owner < group.size(); ++owner) {
      const Range rows = even_share(range().size, owner, group.size());
      const std::span part = owner == group.rank() ? y : block(rows);
      combine_columns(A.middleRows(rows.first, rows.count), as_entries<Entry>(x),
                      view(as_entries<Entry>(part)));
      group.sum_on(owner, part);
    }
  });
}

void DenseOperator::multiply_adjoint(std::span<const double> y, std::span<double> x) const {
  const Communicator& group = range().group;
  view(x).setZero();
  with_entry_type(range().field, [&]<class Entry>(Entry) {
    const auto A = matrix_of<Entry>(entries_, range().size);
    for (int owner = 0; owner < group.size(); ++owner) {
      const Range rows = even_share(range().size, owner, group.size());
      const std::span part = block(rows);
      if (owner == group.rank()) std::ranges::copy(y, part.begin());
      group.broadcast_from(owner, part);
      view(as_entries<Entry>(x)).noalias() +=
          A.middleRows(rows.first, rows.count).adjoint() * view(as_entries<Entry>(part));
    }
  });
}

std::span<const double> DenseOperator::plain_columns() const {
  return range().field == Field::real && range().group.size() == 1 ? entries_.span()
                                                                   : std::span<double>();
}

std::vector<double> DenseOperator::sum_column_squares(std::span<const double> row_weights) const {
  std::vector<double> sums(domain().local.count);
  const Eigen::MatrixXd weights =
      view(row_weights).transpose().replicate(reals_per_entry(range().field), 1);
  const auto A = matrix_of<double>(entries_, range().reals());
  for (Index j = 0; j < A.cols(); ++j) sums[j] = A.col(j).cwiseAbs2().dot(view(flat(weights)));
  return sums;
}

std::vector<double> DenseOperator::sum_row_squares(std::span<const double> column_weights) const {
  const auto A = matrix_of<double>(entries_, range().reals());
  Eigen::VectorXd squares = Eigen::VectorXd::Zero(A.rows());
  for (Index j = 0; j < A.cols(); ++j) squares += column_weights[j] * A.col(j).cwiseAbs2();
  std::vector<double> sums(range().size);
  for (Index i = 0; i < A.rows(); ++i) sums[i / reals_per_entry(range().field)] += squares[i];
  return sums;
}

void DenseOperator::multiply_each(std::span<const double> x, std::span<double> y,
                                  Index count) const {
  if (plain_columns().empty()) return Operator::multiply_each(x, y, count);
  const ConstMatrixView A = view(plain_columns(), range().size);
  MatrixView products(y.data(), A.rows(), count);
  if (is_mostly_zero(x)) return multiply_sparse_batch(A, view(x, A.cols()), products);
  products.noalias() = A * view(x, A.cols());
}

std::span<double> DenseOperator::block(Range rows) const {
  return block_.span().first(rows.count * reals_per_entry(range().field));
}

void DenseOperator::correlate_columns(double r) {
  clear_scales();
  const Communicator& group = domain().group;
  auto A = matrix_of<double>(entries_, range().reals());
  Eigen::VectorXd previous = Eigen::VectorXd::Zero(A.rows());
  const auto length = static_cast<int>(A.rows());
  if (!group.is_root()) {
    MPI_Recv(previous.data(), length, MPI_DOUBLE, group.rank() - 1, 0, group.handle(),
             MPI_STATUS_IGNORE);
  }
  for (Index j = 0; j < A.cols(); ++j) {
    if (domain().local.first + j > 0) A.col(j) = r * previous + std::sqrt(1 - r * r) * A.col(j);
    previous = A.col(j);
  }
  if (group.rank() + 1 < group.size()) {
    MPI_Send(previous.data(), length, MPI_DOUBLE, group.rank() + 1, 0, group.handle());
  }
}

void DenseOperator::normalize_columns() {
  clear_scales();
  auto A = matrix_of<double>(entries_, range().reals());
  for (auto column : A.colwise()) column *= 1 / column.norm();
}

void DenseOperator::orthonormalize_rows() {
  clear_scales();
  with_entry_type(range().field, [&]<class Entry>(Entry) {
    orthonormalize<Entry>(entries_, range().size, domain().group);
  });
}

}  // namespace phaseline
