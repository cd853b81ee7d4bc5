#include "formulas/measurements.hpp"

#include <boost/math/special_functions/beta.hpp>
#include <cmath>
#include <numbers>

#include "formulas/covering.hpp"
#include "formulas/l1_curve.hpp"
#include "formulas/roots.hpp"

namespace phaseline {
namespace {

/// An isometry constant below 1/sqrt(2) at order 2k gives recovery (Cai and Zhang, 2014). It is at
/// most 1/(1 - 2r) times the distortion on a net of radius r, and Chernoff's bound on both tails
/// of chi-squared holds that on the whole net.
double by_covering(double N, double k) {
  return find_minimum(
      [&](double radius) {
        const double distortion = (1 - 2 * radius) / std::numbers::sqrt2;
        const double points = log_covering_upper({N, std::min(2 * k, N)}, radius);
        return 2 * (points + std::log(4)) / (distortion - std::log1p(distortion));
      },
      1e-6, 0.49);
}

/// A coherence below 1/(2k - 1) gives recovery (Donoho and Elad, 2003). The squared cosine of two
/// columns has a beta law, and a union covers all pairs.
double by_coherence(double N, double k) {
  if (k == 1 || N < 3) return 2;
  const double square = 1 / ((2 * k - 1) * (2 * k - 1));
  const auto excess = [&](double log_m) {
    const double m = std::exp(log_m);
    // For so many rows the cosine is normal, where Boost's series would be slow.
    const double tail = m > 1e7 ? std::erfc(std::sqrt(m * square / 2))
                                : boost::math::ibetac(0.5, (m - 1) / 2, square);
    return std::log(tail * N * (N - 1));
  };
  return std::exp(find_root(excess, std::log(1.001), std::log(200 / square)));
}

}  // namespace

Row predicted_measurements(double N, double k) {
  return {{"m_covering", by_covering(N, k)},
          {"m_width", N * l1_critical_delta(k / N, Coefficients::real)},
          {"m_coherence", by_coherence(N, k)}};
}

double coherence_factor(double coherence, double k) {
  const double margin = 1 - coherence * (4 * k - 1);
  return margin > 0 ? 1 / std::sqrt(std::min(margin, 1.0)) : std::nan("");
}

double least_coherence(double N, double m) {
  return N > m ? std::sqrt((N - m) / (m * (N - 1))) : 0;
}

}  // namespace phaseline
