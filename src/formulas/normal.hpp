#pragma once

#include <cmath>
#include <numbers>

namespace phaseline {

inline double normal_density(double x) {
  return std::exp(-x * x / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
}

/// P(Z > x)
inline double normal_tail(double x) { return std::erfc(x / std::numbers::sqrt2) / 2; }

}  // namespace phaseline
