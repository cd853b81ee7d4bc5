#pragma once

#include <vector>

#include "formulas/logistic_fit.hpp"

namespace phaseline {

/// The posterior distribution of the position at which a rising success rate crosses 1/2.
///
/// The curve is a sigmoid whose scale, floor and ceiling are integrated out on a grid. A likelihood
/// with plateaus has several local maxima, and the posterior accounts for all of them.
class CrossingPosterior {
 public:
  /// `tallies` has at least two distinct positions, in ascending order. The prior of the crossing
  /// is uniform on [`low`, `high`].
  CrossingPosterior(std::vector<Tally> tallies, double low, double high);

  /// `probability` is in (0, 1].
  double get_quantile(double probability) const;
  /// Returns the posterior median of the curve's width, given the median crossing.
  double compute_typical_width() const;
  /// Each returns the posterior median with a credible interval.
  Estimate estimate_midpoint() const;
  Estimate estimate_width() const;

 private:
  double get_unit_quantile(double probability) const;

  /// All positions are stored on [0, 1], which stands for [`origin_`, `origin_` + `length_`].
  std::vector<Tally> tallies_;
  double origin_;
  double length_;
  std::vector<double> positions_;
  /// The distribution function at each of `positions_`.
  std::vector<double> probabilities_;
};

}  // namespace phaseline
