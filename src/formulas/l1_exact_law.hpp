#pragma once

#include <vector>

#include "core/index.hpp"

namespace phaseline {

/// The probability that basis pursuit recovers a signed k-sparse vector from an m by N Gaussian
/// matrix. Crofton's formula over the faces of the cross-polytope (Affentranger and Schneider,
/// 1992; Donoho, 2006). Absolute error below 1e-9 to N = 1e4, and about 1e-15 N beyond.
double l1_success_probability(Index N, Index m, Index k);

/// The law of the largest k that is recovered.
struct ThresholdLaw {
  struct Sample {
    Index k;
    double success;
  };
  /// Where the success probability, interpolated linearly, is 1/2. NaN if it never falls so low.
  double midpoint;
  /// The standard deviation.
  double width;
  /// Evenly spaced across the transition.
  std::vector<Sample> samples;
};

ThresholdLaw l1_threshold_law(Index N, Index m);

}  // namespace phaseline
