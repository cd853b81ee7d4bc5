#include "formulas/erfcx.hpp"

#include <array>
#include <cmath>
#include <numbers>

namespace phaseline {

// The midpoint rule on (z / pi) times the integral of exp(-t^2) / (z^2 + t^2), plus the residue of
// the pole that lies within its strip of convergence (Chiarella and Reichel, 1968).
std::complex<double> erfcx(std::complex<double> z) {
  using std::numbers::pi;
  constexpr double step = 0.5;
  constexpr int nodes = 13;
  static const auto weights = [] {
    std::array<double, nodes> all{};
    for (int i = 0; i < nodes; ++i) all[i] = std::exp(-std::pow((i + 0.5) * step, 2));
    return all;
  }();
  const std::complex<double> square = z * z;
  std::complex<double> sum = 0;
  for (int i = 0; i < nodes; ++i) {
    const double node = (i + 0.5) * step;
    const std::complex<double> denominator = square + node * node;
    sum += std::conj(denominator) * (weights[i] / std::norm(denominator));
  }
  sum *= z * (2 * step / pi);
  if (z.real() < pi / step) sum += 2.0 * std::exp(square) / (1.0 + std::exp(z * (2 * pi / step)));
  return sum;
}

}  // namespace phaseline
