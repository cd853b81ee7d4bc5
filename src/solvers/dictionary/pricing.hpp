#pragma once

#include "operators/convolution/convolution.hpp"
#include "solvers/dictionary/sparsity.hpp"

namespace phaseline {

struct Prices {
  Balance balance;
  /// This rank's places that are zero now and worth a try, rising.
  std::vector<Place> candidates;
  /// Whether more of them than were wanted may lie above the floor.
  bool is_cut;
};

/// One pass over all places, which finds the `wanted` largest correlations above `floor`.
/// Collective.
Prices price(Convolution& convolution, const SignalWindow& y, const Factors& factors,
             const Sparsity& sparsity, double floor, Index wanted);

}  // namespace phaseline
