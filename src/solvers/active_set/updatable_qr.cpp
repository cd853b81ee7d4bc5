#include "solvers/active_set/updatable_qr.hpp"

#include <array>
#include <cmath>

#include "solvers/active_set/householder_qr.hpp"

namespace phaseline {
namespace {

struct Rotation {
  double cosine;
  double sine;

  void apply(double* __restrict first, double* __restrict second, Index count) const {
    const auto [c, s] = *this;
    for (Index i = 0; i < count; ++i) {
      const double a = first[i];
      const double b = second[i];
      first[i] = c * a + s * b;
      second[i] = c * b - s * a;
    }
  }
};

}  // namespace

UpdatableQr::UpdatableQr(const ConstMatrixView& candidates)
    : Q_(candidates.rows(), std::min(candidates.rows(), candidates.cols())),
      R_(Q_.cols(), Q_.cols()),
      is_thin_(Q_.rows() == Q_.cols() && Q_.rows() >= 64) {
  if (is_thin_) return;
  Q_.setIdentity();
  if (Q_.rows() > Q_.cols()) HouseholderQr(candidates).apply_q(Q_);
}

UpdatableQr::UpdatableQr(Index row_count, Index capacity)
    : Q_(row_count, capacity), R_(capacity, capacity), is_thin_(true), stays_thin_(true) {}

UpdatableQr::Split UpdatableQr::solve_least_norm(const Eigen::VectorXd& products) const {
  return {R_.topLeftCorner(size_, size_).transpose().triangularView<Eigen::Lower>().solve(products),
          {}};
}

Eigen::VectorXd UpdatableQr::get_part_outside_span(const Eigen::VectorXd& b) const {
  if (is_thin_ || Q_.rows() == Q_.cols()) return Eigen::VectorXd::Zero(b.size());
  // The second pass removes the rounding error of the first, which is relative to |b|.
  const Eigen::VectorXd part = b - Q_ * (Q_.transpose() * b);
  return part - Q_ * (Q_.transpose() * part);
}

void UpdatableQr::complete() {
  auto spare_columns = Q_.rightCols(spare());
  spare_columns.topRows(size_).setZero();
  spare_columns.bottomRows(spare()).setIdentity();
  HouseholderQr(Q_.leftCols(size_)).apply_q(spare_columns);
  is_thin_ = false;
}

void UpdatableQr::split(const Eigen::VectorXd& b, Split& out) const {
  if (is_thin_) {
    const auto used = Q_.leftCols(size_);
    out.coordinates.setZero(Q_.cols());
    out.remainder = b;
    // A second pass is needed only after cancellation, and is then enough.
    for (int pass = 0; pass < 2 && out.remainder.squaredNorm() > 0; ++pass) {
      const Eigen::VectorXd along = used.transpose() * out.remainder;
      out.remainder.noalias() -= used * along;
      out.coordinates.head(size_) += along;
      if (out.remainder.squaredNorm() > along.squaredNorm()) break;
    }
    return;
  }
  out.coordinates.noalias() = Q_.transpose() * b;
  out.remainder.noalias() = Q_.rightCols(spare()) * out.coordinates.tail(spare());
}

void UpdatableQr::solve(const Split& b, Eigen::VectorXd& out) const {
  // Back substitution, four rows at a time. Eigen's waits on a division and a short sum in every
  // row, and takes twice as long at these sizes.
  double* x = out.data();
  Index row = size_;
  for (; row % 4 != 0; --row) {
    const Index i = row - 1;
    double sum = b.coordinates[i];
    for (Index j = row; j < size_; ++j) sum -= R_(i, j) * x[j];
    x[i] = sum * (1 / R_(i, i));
  }
  const Index whole = row;
  for (Index i = whole - 4; i >= 0; i -= 4) {
    std::array<Eigen::Array4d, 4> sums;
    sums.fill(Eigen::Array4d::Zero());
    // From the oldest entries of x, so that only the last pass waits for the previous block.
    for (Index j = whole - 4; j > i; j -= 4) {
      const Eigen::Array4d known = out.segment<4>(j);
      for (int r = 0; r < 4; ++r)
        sums[r] += R_.row(i + r).segment<4>(j).transpose().array() * known;
    }
    std::array<double, 4> rest;
    for (int r = 0; r < 4; ++r) {
      rest[r] = b.coordinates[i + r];
      for (Index j = whole; j < size_; ++j) rest[r] -= R_(i + r, j) * x[j];
      rest[r] -= sums[r].sum();
    }
    for (int r = 3; r >= 0; --r) {
      rest[r] *= 1 / R_(i + r, i + r);
      for (int above = 0; above < r; ++above) rest[above] -= R_(i + above, i + r) * rest[r];
    }
    out.segment<4>(i) = Eigen::Vector4d(rest[0], rest[1], rest[2], rest[3]);
  }
}

void UpdatableQr::append(Split& b) {
  R_.col(size_).head(size_) = b.coordinates.head(size_);
  if (is_thin_) {
    R_(size_, size_) = b.remainder.norm();
    Q_.col(size_) = b.remainder / R_(size_, size_);
    ++size_;
    if (!stays_thin_ && size_ > spare()) complete();
    return;
  }
  // One Householder reflection of the spare columns turns the first of them along the remainder.
  auto spare_columns = Q_.rightCols(spare());
  auto mirror = b.coordinates.tail(spare());
  const double diagonal = -std::copysign(mirror.norm(), mirror[0]);
  mirror[0] -= diagonal;
  b.remainder = (b.remainder - diagonal * spare_columns.col(0)) / (diagonal * mirror[0]);
  spare_columns.noalias() += b.remainder * mirror.transpose();
  R_(size_, size_) = diagonal;
  ++size_;
}

void UpdatableQr::remove(Index position, Split* carried) {
  const auto close_gap = [&](Index row, Index from) {
    std::copy(&R_(row, from) + 1, &R_(row, 0) + size_, &R_(row, from));
  };
  for (Index row = 0; row <= position; ++row) close_gap(row, position);
  for (Index row = position; row + 1 < size_; ++row) {
    close_gap(row + 1, row);
    const double top = R_(row, row);
    const double bottom = R_(row + 1, row);
    const double length = std::sqrt(top * top + bottom * bottom);
    const Rotation rotation{top / length, bottom / length};
    rotation.apply(&R_(row, row), &R_(row + 1, row), size_ - 1 - row);
    rotation.apply(&Q_(0, row), &Q_(0, row + 1), Q_.rows());
    if (carried != nullptr) {
      rotation.apply(&carried->coordinates[row], &carried->coordinates[row + 1], 1);
    }
  }
  --size_;
  if (carried != nullptr) carried->remainder += carried->coordinates[size_] * Q_.col(size_);
}

}  // namespace phaseline
