#pragma once

#include <algorithm>
#include <cmath>

namespace phaseline {

/// How activations R stand against the residual r = y - R (x) D and its correlations c with the
/// atoms.
struct Balance {
  double l1_norm = 0;
  /// <R, c>
  double alignment = 0;
  /// The largest correlation that an activation could follow.
  double reach = 0;
  /// |r|^2
  double misfit = 0;
};

/// The least |y - R (x) D|^2 / 2 + lambda |R|_1 with |R|_1 <= radius.
struct Sparsity {
  double lambda = 0;
  double radius = HUGE_VAL;
  bool nonnegative = false;

  double height(double correlation) const {
    return std::max(correlation, nonnegative ? 0 : -correlation);
  }

  /// The duality gap in R, for the best of three multiples of r as the dual vector.
  double gap(const Balance& now) const {
    const double penalty = lambda * now.l1_norm;
    const double share = now.reach > lambda ? lambda / now.reach : 1;
    const double scaled =
        (1 - share) * (1 - share) * now.misfit / 2 + penalty - share * now.alignment;
    if (share == 1) return scaled;
    return std::min({scaled, radius * (now.reach - lambda) + penalty - now.alignment,
                     now.misfit / 2 + penalty});
  }
};

}  // namespace phaseline
