#pragma once

#include <memory>
#include <span>
#include <vector>

#include "operators/ensemble.hpp"

namespace phaseline {

/// Whether an operator can have unequal rows or columns, or a large condition number.
inline bool may_be_ill_conditioned(const OperatorTraits& traits) {
  return !traits.orthonormal_rows && !traits.independent_entries && !traits.limited &&
         !traits.adapts;
}

/// D A, for the diagonal matrix D of `MatrixScales::get_row_factors`. It has the null space and the
/// traits of A, and its products count as A's. D is the identity unless `may_be_ill_conditioned`.
/// `A` must outlive it. Collective.
class RowEquilibration {
 public:
  RowEquilibration(const Operator& A, const OperatorTraits& traits);

  bool is_identity() const { return !scaled_; }
  const Operator& get_operator() const { return scaled_ ? *scaled_ : A_; }
  /// Multiplies `v` by D. That maps y to the data of D A, and a dual vector of D A to one of A.
  void scale_rows(Vector& v) const;

 private:
  const Operator& A_;
  std::span<const double> factors_;
  std::unique_ptr<Operator> scaled_;
};

/// The diagonal matrix F for which each nonzero column of A F has the squared norm `column_energy`.
/// A solver that works on A F has the unknown z, and x = F z.
class ColumnFactors {
 public:
  /// From the norms of this rank's columns.
  ColumnFactors(std::span<const double> norms, double column_energy);
  /// F is the identity if the entries of `A` are not known. Collective.
  ColumnFactors(const Operator& A, double column_energy);

  /// Returns one factor for each of this rank's columns, or none for the identity.
  std::span<const double> get_values() const { return values_; }
  void multiply(Vector& v) const;
  void divide(Vector& v) const;

 private:
  std::vector<double> values_;
};

}  // namespace phaseline
