#pragma once

#include "formulas/covering.hpp"

namespace phaseline {

/// Bounds on |expected loss - empirical loss| for a regressor f and the loss |f(y) - x|, after Xu
/// and Mannor (2012) and Amjad, Sokolic and Rodrigues (2018). Each fails with probability `zeta`.
struct GeneralizationBound {
  SparseBall signals;
  double lipschitz;
  double operator_norm;
  double eta;
  /// |f(0)|
  double offset;
  double zeta;

  /// M, which bounds the loss everywhere. A bound that reaches it is vacuous.
  double largest_loss() const;

  /// The logarithm of the best bound over a fixed grid of cell diameters, with a union over those.
  double log_corrected(double samples) const;
  /// That of the paper's equation 11 at its best delta, with the constants that it names.
  double log_published(double samples, double frobenius_product, double largest_sample_loss) const;
  /// That of the fewest samples that bring the corrected bound below `target`; infinite if none do.
  double log_samples_for(double target) const;

  /// From `centres` balls on the pairs (x, y), which miss a share `uncovered` of the samples, and
  /// are one of `choices` nets that were built without those.
  double from_net(double samples, double centres, double radius, double uncovered,
                  double choices) const;
};

}  // namespace phaseline
