#include "formulas/covering.hpp"

#include <algorithm>
#include <boost/math/special_functions/gamma.hpp>
#include <cmath>
#include <numbers>

#include "core/index.hpp"

namespace phaseline {
namespace {

using std::numbers::pi;

/// ln n! less Stirling's approximation.
double stirling_error(double n) {
  if (n > 500) return (1 - 1 / (30 * n * n)) / (12 * n);
  return boost::math::lgamma(n + 1) - (n * std::log(n) - n + std::log(2 * pi * n) / 2);
}

/// Supports that differ in more than `swaps` places can be chosen greedily. On each, take the
/// vectors whose moduli lie between `least` and 1/sqrt(k). No ball then reaches two supports, and
/// each support needs as many balls as its volume asks.
double log_code_bound(double N, double k, double radius, double swaps) {
  const double least = radius * std::sqrt(2 / (swaps + 1));
  const double side = 2 * (1 / std::sqrt(k) - least);
  if (!(side > 0)) return 0;
  const double supports =
      log_binomial(N, k) - log_binomial(k, swaps) - log_binomial(N - k + swaps, swaps);
  const double ball = k / 2 * std::log(pi * radius * radius) - boost::math::lgamma(k / 2 + 1);
  return std::max(supports, 0.0) + std::max(k * std::log(side) - ball, 0.0);
}

}  // namespace

double log_binomial(double n, double k) {
  k = std::min(k, n - k);
  if (k <= 0) return 0;
  return k * std::log(n / k) - (n - k) * std::log1p(-k / n) +
         std::log(n / (2 * pi * k * (n - k))) / 2 + stirling_error(n) - stirling_error(k) -
         stirling_error(n - k);
}

double log_covering_upper(const SparseBall& set, double radius) {
  if (set.k == 0) return 0;
  return set.k * (1 + std::log(set.N / set.k) + set.reals * std::log1p(2 * set.radius / radius));
}

double log_covering_lower(const SparseBall& set, double radius) {
  radius /= set.radius;
  double best = std::max(0.0, -set.k * std::log(radius));
  const double fewest = std::floor(2 * radius * radius * set.k);
  for (Index extra = 0; fewest + static_cast<double>(extra) < set.k; extra += 1 + extra / 16) {
    best =
        std::max(best, log_code_bound(set.N, set.k, radius, fewest + static_cast<double>(extra)));
  }
  return best;
}

double log_covering_sudakov(double width, double radius) {
  return 2 * pi * std::numbers::ln2 * (width / radius) * (width / radius);
}

}  // namespace phaseline
