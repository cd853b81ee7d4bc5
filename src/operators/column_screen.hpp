#pragma once

#include <vector>

#include "core/dense.hpp"
#include "operators/operator.hpp"

namespace phaseline {

/// Encloses every entry of A'r, from a copy of A in 16-bit integers. A pass over that moves a
/// quarter of the bytes, and leaves only the few columns that could matter to be read exactly.
class ColumnScreen {
 public:
  /// Bytes halve a pass again, and leave more columns open. They give no cosines.
  enum class Rounding : std::uint8_t { words, bytes };

  /// A must have plain columns.
  explicit ColumnScreen(const Operator& A, Rounding rounding = Rounding::words);

  const ConstMatrixView& columns() const { return columns_; }
  const Eigen::ArrayXd& lengths() const { return lengths_; }

  /// Makes this the screen of A F, for the diagonal matrix F of `factors`, but for `columns` and
  /// `extend_cosines`. `factors` must outlive it.
  void scale_columns(std::span<const double> factors);

  void pass(std::span<const double> r);
  /// Entry j of A'r is within margin(j) of estimates()[j].
  const Eigen::ArrayXd& estimates() const { return estimates_; }
  double margin(Index j) const { return r_length_ * errors_[j]; }
  auto margins() const { return r_length_ * errors_; }

  /// Writes the exact entries of A'r at these places of `out`. Adds A times them to `image`, unless
  /// that is empty, while their columns are in the first cache.
  void correlate(std::span<const Index> places, std::span<const double> r, std::span<double> out,
                 std::span<double> image = {}) const;

  /// Writes the cosines between the rounded columns at `places` and those from `first_new` on, to
  /// both triangles. Integers make this twice as fast as a single-precision matrix product.
  void extend_cosines(std::span<const Index> places, Index first_new,
                      Eigen::MatrixXf& cosines) const;

 private:
  template <class Integer>
  Integer* rounded(Index j) const {
    return as_entries<Integer>(rounded_.span()).data() + j * height_;
  }
  template <class Integer>
  void multiply_rounded();

  ConstMatrixView columns_;
  /// Of a rounded column, padded with zeros.
  Index height_;
  bool in_bytes_;
  Buffer rounded_;
  Buffer rounded_r_;
  Eigen::ArrayXd lengths_;
  /// What 1 stands for in each rounded column, and the error of its product with a unit vector.
  Eigen::ArrayXd units_;
  Eigen::ArrayXd errors_;
  Eigen::ArrayXd estimates_;
  std::span<const double> factors_;
  double r_length_ = 0;
  bool backwards_ = true;
  mutable bool correlates_backwards_ = false;
};

}  // namespace phaseline
