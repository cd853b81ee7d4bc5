#include "formulas/plateau_fit.hpp"

#include <algorithm>
#include <boost/math/tools/minima.hpp>
#include <cmath>

namespace phaseline {
namespace {

/// Nearer to 1/2 than this, a plateau has no crossing to speak of.
constexpr double highest_floor = 0.45;
constexpr double steepest_log_slope = 20;

}  // namespace

PlateauFit::PlateauFit(const std::vector<Tally>& tallies) : tallies_(tallies) {
  Tally above{0, 0, 0};
  for (const Tally& tally : tallies)
    above = {0, above.successes + tally.successes, above.failures + tally.failures};
  Tally below{0, 0, 0};
  double fewest_errors = HUGE_VAL;
  for (std::size_t i = 0; i + 1 < tallies.size(); ++i) {
    below = {0, below.successes + tallies[i].successes, below.failures + tallies[i].failures};
    above = {0, above.successes - tallies[i].successes, above.failures - tallies[i].failures};
    if (below.successes + above.failures >= fewest_errors) continue;
    fewest_errors = below.successes + above.failures;
    curve_ = {(tallies[i].position + tallies[i + 1].position) / 2, 0,
              std::min(below.successes / (below.successes + below.failures) / 2, highest_floor),
              1 - std::min(above.failures / (above.successes + above.failures) / 2, highest_floor)};
  }
  for (Curve steeper = curve_; steeper.log_slope < steepest_log_slope; steeper.log_slope += 1) {
    // Of slopes that fit alike, the gentlest, where the likelihood is still smooth.
    if (log_likelihood(steeper) > log_likelihood(curve_) + 0.05) curve_ = steeper;
  }
  curve_ = climb(curve_, nullptr);
}

double PlateauFit::log_likelihood(const Curve& curve) const {
  const double slope = std::exp(curve.log_slope);
  const double odds = (0.5 - curve.floor) / (curve.ceiling - 0.5);
  double sum = 0;
  for (const auto& [position, successes, failures] : tallies_) {
    const double rise =
        odds * std::exp(std::clamp(slope * (position - curve.midpoint), -200.0, 200.0));
    if (successes > 0)
      sum += successes * std::log((curve.floor + curve.ceiling * rise) / (1 + rise));
    if (failures > 0)
      sum += failures * std::log((1 - curve.floor + (1 - curve.ceiling) * rise) / (1 + rise));
  }
  return sum;
}

PlateauFit::Curve PlateauFit::climb(Curve curve, double Curve::* held) const {
  double best = log_likelihood(curve);
  const auto improve = [&](double Curve::* parameter, double low, double high) {
    if (parameter == held) return;
    const auto loss = [&, trial = curve](double share) mutable {
      trial.*parameter = std::lerp(low, high, share);
      return -log_likelihood(trial);
    };
    const auto [share, least] = boost::math::tools::brent_find_minima(loss, 0.0, 1.0, 9);
    if (-least <= best) return;
    best = -least;
    curve.*parameter = std::lerp(low, high, share);
  };
  for (double before = -HUGE_VAL; best > before + 0.01;) {
    before = best;
    improve(&Curve::log_slope, std::max(curve.log_slope - 2, -3.0),
            std::min(curve.log_slope + 1, steepest_log_slope));
    improve(&Curve::ceiling, 1 - highest_floor, 1);
    improve(&Curve::floor, highest_floor, 0);
    const double reach = std::exp(-curve.log_slope);
    improve(&Curve::midpoint, curve.midpoint - reach, curve.midpoint + reach);
  }
  return curve;
}

double PlateauFit::profile(double Curve::* held, double value) const {
  Curve start = curve_;
  start.*held = value;
  // Away from the peak, the best curve is gentle enough to reach back to it.
  if (held == &Curve::midpoint)
    start.log_slope =
        std::min(start.log_slope, -std::log(std::abs(value - curve_.midpoint) + 1e-300));
  return log_likelihood(climb(start, held));
}

}  // namespace phaseline
