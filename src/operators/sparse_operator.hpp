#pragma once

#include "io/stored_array.hpp"
#include "operators/ensemble.hpp"
#include "operators/matrix_scales.hpp"

namespace phaseline {

/// PETSc splits a matrix by rows, so this holds the transpose, and each rank gives just its own
/// columns.
class SparseOperator : public Operator, public MatrixScales {
 public:
  SparseOperator(const Space& domain, const Space& range, SparseColumns own);
  ~SparseOperator() override;

  static OperatorTraits traits(Index rows, Index columns, Index nonzeros, Field field);
  /// Throws SettingError for `key` unless PETSc can index a rank's real nonzeros.
  static void check_size(Index nonzeros_per_rank, const std::string& key);

  void multiply(std::span<const double> x, std::span<double> y) const override;
  void multiply_adjoint(std::span<const double> y, std::span<double> x) const override;
  std::vector<double> sum_column_squares(std::span<const double> row_weights) const override;
  std::vector<double> sum_row_squares(std::span<const double> column_weights) const override;

 private:
  /// Calls `visit(row, local_column, square)` for each real and imaginary part of this rank's
  /// nonzeros.
  void visit_squares(auto visit) const;

  _p_Mat* transpose_ = nullptr;
  mutable Vector x_;
  mutable Vector y_;
};

}  // namespace phaseline
