#include "formulas/state_evolution.hpp"

#include <boost/math/quadrature/gauss.hpp>
#include <boost/math/special_functions/bessel.hpp>

#include "formulas/normal.hpp"

namespace phaseline {
namespace {

/// By Stein's identity, as an average over the modulus of the noisy entry, which is Rician.
double complex_risk(double mean, double alpha) {
  constexpr double far = 15;
  if (mean > far + alpha) {
    const double q = 1 / (mean * mean);
    return 2 + alpha * alpha - 2 * alpha / mean * (1 + q / 2 + 9 * q * q / 8);
  }
  const auto density = [mean](double r) {
    using Plain = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
    const double x = r * mean;
    constexpr double overflow = 700;
    const double bessel = x < overflow ? std::exp(-x) * boost::math::cyl_bessel_i(0, x, Plain())
                                       : (1 + 1 / (8 * x)) * normal_density(0) / std::sqrt(x);
    return r * std::exp(-(r - mean) * (r - mean) / 2) * bessel;
  };
  // The estimate's risk is mean^2 when it is zero; this is what the rest adds.
  using Rule = boost::math::quadrature::gauss<double, 30>;
  constexpr double reach = 7;
  const auto excess = [&](double r) {
    return (alpha * alpha - r * r + 4 - 2 * alpha / r) * density(r);
  };
  return mean * mean +
         Rule::integrate(excess, std::max(alpha, mean - reach), std::max(alpha, mean) + reach);
}

}  // namespace

double soft_threshold_risk(double mean, double alpha, Coefficients coefficients) {
  if (coefficients == Coefficients::complex) return complex_risk(mean, alpha);
  // What outputs on one side of zero add to the risk, where `signed_mean` points to that side.
  const auto side = [alpha](double signed_mean) {
    const double gap = alpha - signed_mean;
    return (1 + alpha * alpha) * normal_tail(gap) - (alpha + signed_mean) * normal_density(gap);
  };
  const bool two_sided = coefficients == Coefficients::real;
  const double zeroed = normal_tail(mean - alpha) - (two_sided ? normal_tail(mean + alpha) : 0);
  return side(mean) + (two_sided ? side(-mean) : 0) + mean * mean * zeroed;
}

std::vector<double> amp_state_evolution(const std::vector<Atom>& signal, double delta, double alpha,
                                        Coefficients coefficients, Index iterations, double floor) {
  double energy = 0;
  double zeros = 1;
  for (const auto [modulus, share] : signal) {
    energy += share * modulus * modulus;
    zeros -= share;
  }
  if (energy == 0) return {0};
  const double reals = coefficients == Coefficients::complex ? 2 : 1;
  std::vector<double> errors;
  for (double error = 1; std::ssize(errors) < iterations;) {
    const double variance = error * error * energy / (reals * delta);
    double risk = zeros * soft_threshold_risk(0, alpha, coefficients);
    for (const auto [modulus, share] : signal) {
      risk += share * soft_threshold_risk(modulus / std::sqrt(variance), alpha, coefficients);
    }
    const double next = errors.emplace_back(std::sqrt(risk * variance / energy));
    if (next < floor || next > 1e8 || std::abs(next - error) < 1e-6 * next) break;
    error = next;
  }
  return errors;
}

}  // namespace phaseline
