#pragma once

#include "operators/matrix_scales.hpp"

namespace phaseline {

/// A stored matrix. Each rank holds whole columns: those of its entries of x.
class DenseOperator : public Operator, public MatrixScales {
 public:
  DenseOperator(const Communicator& group, Index rows, Index columns, Field field = Field::real);

  /// Column-major. Call it again for each change, since it clears the cached scales.
  std::span<double> entries() {
    clear_scales();
    return entries_.span();
  }
  std::span<const double> columns(Buffer& /*scratch*/) const override { return entries_.span(); }

  std::span<const double> plain_columns() const override;
  std::vector<double> sum_column_squares(std::span<const double> row_weights) const override;
  std::vector<double> sum_row_squares(std::span<const double> column_weights) const override;

  /// Makes the columns an autoregressive sequence: columns i and j of independent ones get the
  /// correlation r^|i - j|, and keep their variance.
  void correlate_columns(double r);
  void normalize_columns();
  /// Gram-Schmidt on the rows; needs full row rank.
  void orthonormalize_rows();

 private:
  void multiply(std::span<const double> x, std::span<double> y) const override;
  void multiply_adjoint(std::span<const double> y, std::span<double> x) const override;
  void multiply_each(std::span<const double> x, std::span<double> y, Index count) const override;
  std::span<double> block(Range rows) const;

  Buffer entries_;
  Buffer block_;  // one rank's share of y
};

}  // namespace phaseline
