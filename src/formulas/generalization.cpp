#include "formulas/generalization.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "formulas/roots.hpp"

namespace phaseline {
namespace {

/// The cell diameters, from the set's own downwards, four to a halving.
constexpr int diameters = 160;

double log_sum(double log_a, double log_b) {
  const auto [low, high] = std::minmax(log_a, log_b);
  return std::isinf(high) ? high : high + std::log1p(std::exp(low - high));
}

/// ln(2 K ln 2 + 2 ln(1/zeta)), from ln K.
double log_complexity(double log_cells, double zeta) {
  return std::numbers::ln2 +
         log_sum(log_cells + std::log(std::numbers::ln2), std::log(-std::log(zeta)));
}

/// The least of `value(spread, log complexity)` over the grid, where the spread bounds how much the
/// loss varies within a cell.
template <class Value>
double least_over_cells(const GeneralizationBound& bound, Value value) {
  double least = HUGE_VAL;
  for (int step = 0; step < diameters; ++step) {
    const double delta = 2 * bound.signals.radius * std::exp2(-step / 4.0);
    const double spread = delta + bound.lipschitz * (bound.operator_norm * delta + 2 * bound.eta);
    least =
        std::min(least, value(spread, log_complexity(log_covering_upper(bound.signals, delta / 2),
                                                     bound.zeta / diameters)));
  }
  return least;
}

}  // namespace

double GeneralizationBound::largest_loss() const {
  return signals.radius + offset + lipschitz * (operator_norm * signals.radius + eta);
}

double GeneralizationBound::log_corrected(double samples) const {
  return least_over_cells(*this, [&](double spread, double complexity) {
    return log_sum(std::log(spread),
                   std::log(largest_loss()) + (complexity - std::log(samples)) / 2);
  });
}

double GeneralizationBound::log_published(double samples, double frobenius_product,
                                          double largest_sample_loss) const {
  const auto at = [&](double log_delta) {
    const double delta = signals.radius * std::exp(log_delta);
    const double complexity = log_complexity(log_covering_upper(signals, delta / 2), zeta);
    return log_sum(std::log((1 + frobenius_product) * (operator_norm * delta + 2 * eta)),
                   std::log(largest_sample_loss) + (complexity - std::log(samples)) / 2);
  };
  // Wider cells than the set itself cover nothing more.
  return find_minimum(at, -250, std::numbers::ln2);
}

double GeneralizationBound::log_samples_for(double target) const {
  return least_over_cells(*this, [&](double spread, double complexity) {
    return spread < target ? complexity + 2 * std::log(largest_loss() / (target - spread))
                           : HUGE_VAL;
  });
}

double GeneralizationBound::from_net(double samples, double centres, double radius,
                                     double uncovered, double choices) const {
  // Within a ball, |dx| + lipschitz |dy| is at most this, by Cauchy and Schwarz.
  const double spread = 2 * radius * std::hypot(1, lipschitz);
  const double complexity = std::exp(log_complexity(std::log(centres + 1), zeta / choices));
  return spread + largest_loss() * (uncovered + std::sqrt(complexity / samples));
}

}  // namespace phaseline
