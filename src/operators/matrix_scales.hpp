#pragma once

#include <optional>
#include <span>
#include <vector>

#include "operators/operator.hpp"

namespace phaseline {

/// The column norms and row scales of an operator whose entries are known. Results are cached.
/// All collective.
class MatrixScales {
 public:
  virtual ~MatrixScales() = default;

  /// Returns the scales of `A`, or null if its entries are not known, as for a fast transform.
  static const MatrixScales* find(const Operator& A);

  /// Returns the norms of this rank's columns.
  const std::vector<double>& get_column_norms() const;
  /// Returns the largest column norm divided by the least nonzero one.
  double get_column_norm_ratio() const;
  bool has_unequal_columns() const { return get_column_norm_ratio() > 4; }
  /// Returns a factor for every row, on every rank, that equalizes the row norms of the matrix with
  /// normalized columns and preserves the Frobenius norm. It is empty if no factor would exceed
  /// twice another.
  virtual const std::vector<double>& get_row_factors() const;

  /// Returns the sum over i of row_weights[i] |a_ij|^2 for each of this rank's columns j.
  virtual std::vector<double> sum_column_squares(std::span<const double> row_weights) const = 0;
  /// Returns the sum over this rank's columns j of column_weights[j] |a_ij|^2 for every row i.
  virtual std::vector<double> sum_row_squares(std::span<const double> column_weights) const = 0;

 protected:
  /// `owner` is the operator that derives from this class.
  explicit MatrixScales(const Operator& owner) : owner_(owner) {}
  virtual bool has_known_entries() const { return true; }
  /// Call it when the entries change.
  void clear_scales();

 private:
  std::vector<double> compute_row_factors() const;

  const Operator& owner_;
  mutable std::optional<std::vector<double>> column_norms_;
  mutable std::optional<std::vector<double>> row_factors_;
};

/// Returns the norms of this rank's columns, or the root of `column_energy` for each if the entries
/// of `A` are not known. Collective.
std::vector<double> get_column_norms(const Operator& A, double column_energy);

/// Returns the largest of `values` over all ranks divided by the least positive one, or 1 if none
/// is positive. Collective.
double compute_range_ratio(std::span<const double> values, const Communicator& group);

}  // namespace phaseline
