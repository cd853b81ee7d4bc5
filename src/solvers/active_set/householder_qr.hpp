#pragma once

#include "core/dense.hpp"

namespace phaseline {

/// A column nearer than this, relative to its length, to the span of others depends on them.
inline constexpr double dependence_tolerance = 1e-11;

/// LAPACK's blocked QR of a matrix with at least as many rows as columns.
class HouseholderQr {
 public:
  using Block = Eigen::Ref<Eigen::MatrixXd>;

  explicit HouseholderQr(Eigen::MatrixXd matrix);

  /// R is its upper triangle.
  auto top() const { return factors_.topRows(factors_.cols()); }
  void apply_q(Block block) const { apply('N', block); }
  void apply_q_transposed(Block block) const { apply('T', block); }

 private:
  void apply(char transposition, Block& block) const;

  Eigen::MatrixXd factors_;
  Eigen::MatrixXd panels_;
};

}  // namespace phaseline
