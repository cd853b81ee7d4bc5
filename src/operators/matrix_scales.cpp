#include "operators/matrix_scales.hpp"

#include <algorithm>
#include <cmath>

#include "core/dense.hpp"

namespace phaseline {
namespace {

/// Row factors within this ratio of each other are not worth applying.
constexpr double max_even_row_ratio = 2;

/// Replaces each positive value by its reciprocal.
std::vector<double> invert_positive(std::vector<double> values) {
  for (double& value : values) value = value > 0 ? 1 / value : 0;
  return values;
}

}  // namespace

double compute_range_ratio(std::span<const double> values, const Communicator& group) {
  double largest = 0;
  double least = HUGE_VAL;
  for (const double value : values) {
    largest = std::max(largest, value);
    least = value > 0 ? std::min(least, value) : least;
  }
  return std::max(1.0, group.max(largest) / group.min(least));
}

std::vector<double> get_column_norms(const Operator& A, double column_energy) {
  const MatrixScales* scales = MatrixScales::find(A);
  return scales != nullptr ? scales->get_column_norms()
                           : std::vector(A.domain().local.count, std::sqrt(column_energy));
}

const MatrixScales* MatrixScales::find(const Operator& A) {
  const auto* scales = dynamic_cast<const MatrixScales*>(&A);
  return scales != nullptr && scales->has_known_entries() ? scales : nullptr;
}

const std::vector<double>& MatrixScales::get_column_norms() const {
  if (!column_norms_) {
    column_norms_ = sum_column_squares(std::vector(owner_.range().size, 1.0));
    for (double& value : *column_norms_) value = std::sqrt(value);
  }
  return *column_norms_;
}

double MatrixScales::get_column_norm_ratio() const {
  return compute_range_ratio(get_column_norms(), owner_.domain().group);
}

const std::vector<double>& MatrixScales::get_row_factors() const {
  if (!row_factors_) row_factors_ = compute_row_factors();
  return *row_factors_;
}

void MatrixScales::clear_scales() {
  column_norms_.reset();
  row_factors_.reset();
}

// Sinkhorn's iteration on the squared entries, so all weights are squares of factors.
std::vector<double> MatrixScales::compute_row_factors() const {
  const Communicator& group = owner_.domain().group;
  const auto normalize_rows = [&](std::span<const double> column_weights) {
    std::vector<double> squares = sum_row_squares(column_weights);
    group.sum(squares);
    return invert_positive(std::move(squares));
  };
  const auto is_even = [&](std::span<const double> weights) {
    return compute_range_ratio(weights, group) <= max_even_row_ratio * max_even_row_ratio;
  };
  std::vector<double> column_squares = get_column_norms();
  for (double& value : column_squares) value *= value;
  std::vector<double> weights = normalize_rows(invert_positive(column_squares));
  if (is_even(weights)) return {};

  // On a sparse matrix the iteration is slow, so it starts with the side that explains more.
  std::vector<double> rows_first = normalize_rows(std::vector(column_squares.size(), 1.0));
  if (compute_range_ratio(sum_column_squares(rows_first), group) <
      compute_range_ratio(weights, group)) {
    weights = std::move(rows_first);
  }
  constexpr int max_sweeps = 30;
  for (int sweep = 0; sweep < max_sweeps; ++sweep) {
    std::vector<double> change = weights;
    weights = normalize_rows(invert_positive(sum_column_squares(weights)));
    for (std::size_t i = 0; i < change.size(); ++i)
      change[i] = weights[i] > 0 ? change[i] / weights[i] : 0;
    if (compute_range_ratio(change, group) < 1.1) break;
  }
  if (is_even(weights)) return {};

  const double gain =
      group.sum(total_of(column_squares)) / group.sum(total_of(sum_column_squares(weights)));
  // A zero row can still have a nonzero entry of y. It gets the factor of the longest row.
  const double least = std::ranges::max(weights) / compute_range_ratio(weights, group);
  for (double& weight : weights) weight = std::sqrt(gain * std::max(weight, least));
  return weights;
}

}  // namespace phaseline
