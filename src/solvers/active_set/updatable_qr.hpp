#pragma once

#include "core/dense.hpp"

namespace phaseline {

/// A QR factorisation of a set of columns that gains and loses members. A small set is extended by
/// Gram-Schmidt. For a large one Q has columns to spare, which span its complement.
class UpdatableQr {
 public:
  /// A vector, in terms of the factorisation.
  struct Split {
    Eigen::VectorXd coordinates;  // Q' b
    Eigen::VectorXd remainder;    // the part of b orthogonal to the set
  };

  /// Starts from none of `candidates`. Only their span counts.
  explicit UpdatableQr(const ConstMatrixView& candidates);
  /// Starts from no columns of `row_count` rows, with room for `capacity`. It has no spare columns,
  /// so a remainder includes the part outside the span of all columns that will ever be added.
  UpdatableQr(Index row_count, Index capacity);

  Index size() const { return size_; }

  void split(const Eigen::VectorXd& b, Split& out) const;
  double distance(const Split& b) const {
    return is_thin_ ? b.remainder.norm() : b.coordinates.tail(spare()).norm();
  }
  /// The combination of the set that is nearest to b, in the head of `out`.
  void solve(const Split& b, Eigen::VectorXd& out) const;

  /// Returns the shortest vector whose products with the set are `products`, as coordinates.
  Split solve_least_norm(const Eigen::VectorXd& products) const;
  /// Returns the part of b in the span of the set.
  Eigen::VectorXd combine(const Split& b) const {
    return Q_.leftCols(size_) * b.coordinates.head(size_);
  }

  /// Returns the part of b that `split` omits, which is zero unless Q has more rows than columns.
  Eigen::VectorXd get_part_outside_span(const Eigen::VectorXd& b) const;

  /// Appends b, which must lie off the set's span. Uses up `b`.
  void append(Split& b);
  /// Keeps `carried`, if there is one, a valid split.
  void remove(Index position, Split* carried);

 private:
  Index spare() const { return Q_.cols() - size_; }
  void complete();

  Eigen::MatrixXd Q_;
  // By rows, which is the way that rotations run.
  Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> R_;
  Index size_ = 0;
  /// Whether the spare columns are still unset.
  bool is_thin_;
  bool stays_thin_ = false;
};

}  // namespace phaseline
