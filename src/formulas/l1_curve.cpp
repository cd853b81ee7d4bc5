#include "formulas/l1_curve.hpp"

#include "formulas/normal.hpp"
#include "formulas/roots.hpp"

namespace phaseline {
namespace {

constexpr double largest_threshold = 30;

/// The point of the curve at which `alpha` is the best soft threshold.
struct CurvePoint {
  double alpha;
  double epsilon;
  double delta;
};

CurvePoint curve_point(double alpha, Coefficients coefficients) {
  // The first two moments of the part of a noise entry that exceeds the threshold.
  double first = normal_density(alpha) - alpha * normal_tail(alpha);
  double second = normal_tail(alpha) - alpha * first;
  double reals = 1;
  if (coefficients == Coefficients::real) {
    first *= 2;
    second *= 2;
  } else if (coefficients == Coefficients::complex) {
    first = normal_tail(alpha) / normal_density(0);
    second = 2 * (std::exp(-alpha * alpha / 2) - alpha * first);
    reals = 2;
  }
  const double epsilon = first / (alpha + first);  // where the risk is stationary in alpha
  return {alpha, epsilon, (epsilon * (reals + alpha * alpha) + (1 - epsilon) * second) / reals};
}

CurvePoint point_where(double CurvePoint::* coordinate, double value, Coefficients coefficients) {
  if (value >= 1) return {0, 1, 1};
  const double alpha = find_root(
      [&](double guess) { return std::log(curve_point(guess, coefficients).*coordinate / value); },
      0, largest_threshold);
  return curve_point(alpha, coefficients);
}

}  // namespace

double l1_critical_delta(double epsilon, Coefficients coefficients) {
  return epsilon <= 0 ? 0 : point_where(&CurvePoint::epsilon, epsilon, coefficients).delta;
}

double l1_minimax_threshold(double delta, Coefficients coefficients) {
  return point_where(&CurvePoint::delta, delta, coefficients).alpha;
}

double l1_critical_rho(double delta, Coefficients coefficients) {
  return point_where(&CurvePoint::delta, delta, coefficients).epsilon / delta;
}

}  // namespace phaseline
