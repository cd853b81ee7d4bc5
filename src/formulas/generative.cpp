#include "formulas/generative.hpp"

#include <cmath>
#include <numbers>

namespace phaseline {

double spurious_ratio(Index depth, bool is_phaseless) {
  using std::numbers::pi;
  double angle = pi;
  for (Index layer = 0; layer < depth; ++layer)
    angle = std::acos(((pi - angle) * std::cos(angle) + std::sin(angle)) / pi);
  return is_phaseless ? 2 / pi * std::sin(angle) + (1 - 2 * angle / pi) * std::cos(angle)
                      : std::cos(angle);
}

double log_covering_of_image(double dimension, double lipschitz, double radius) {
  return radius >= lipschitz ? 0 : dimension * std::log1p(2 * lipschitz / radius);
}

double measurements_for_net(double log_points) {
  return 2 * (2 * log_points + std::numbers::ln2) / (0.5 - std::log(1.5));
}

double mean_width_bound(double width, double m, double misfit) {
  return std::sqrt(8 * std::numbers::pi) * (width / std::sqrt(m) + misfit);
}

}  // namespace phaseline
