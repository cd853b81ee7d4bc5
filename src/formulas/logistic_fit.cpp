#include "formulas/logistic_fit.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <tuple>

#include "formulas/plateau_fit.hpp"
#include "formulas/roots.hpp"

namespace phaseline {
namespace {

constexpr double no_value = std::numeric_limits<double>::quiet_NaN();
/// Half of chi-squared's 95% point, for one degree of freedom.
constexpr double likelihood_drop = 1.920729410347062;
/// The midpoint's interval is wider by `logistic_steepness`, so that it holds for a normal law too.
constexpr double midpoint_drop = logistic_steepness * logistic_steepness * likelihood_drop;
/// Positions that follow the outcomes make a curve look steeper than it is. In simulation, the
/// width's interval needs this much more.
constexpr double width_drop = 1.6 * likelihood_drop;
/// The 95% point for two further parameters.
constexpr double plateau_gain = 2.996;
constexpr double steepest_slope = 1e17;

/// Tallies on [0, 1] along which success rises.
class Likelihood {
 public:
  explicit Likelihood(const std::vector<Tally>& tallies) : tallies_(tallies) {}

  double at(double slope, double midpoint) const {
    double sum = 0;
    for (const auto& [position, successes, failures] : tallies_) {
      const double z = slope * (position - midpoint);
      sum -= (successes + failures) * std::log1p(std::exp(-std::abs(z))) +
             (z > 0 ? failures * z : -successes * z);
    }
    return sum;
  }

  /// That of a curve through every tally's own rate.
  double saturated() const {
    double sum = 0;
    for (const auto& [position, successes, failures] : tallies_) {
      for (const double count : {successes, failures})
        sum += count > 0 ? count * std::log(count / (successes + failures)) : 0;
    }
    return sum;
  }

  double best_midpoint(double slope) const {
    const double reach = 40 / slope;
    return find_root([&](double midpoint) { return surplus(slope, midpoint, false); }, -reach,
                     1 + reach);
  }

  /// For a midpoint that can follow the slope.
  double best_slope(const std::function<double(double)>& midpoint) const {
    const auto gain = [&](double slope) { return surplus(slope, midpoint(slope), true); };
    double slope = 1e-6;
    if (gain(slope) <= 0) return slope;
    double next = 4;
    for (; gain(next) > 0; next *= 8) {
      slope = next;
      if (next > steepest_slope) return next;
    }
    return find_root(gain, slope, next);
  }

  double best_at(double midpoint) const {
    return at(best_slope([midpoint](double) { return midpoint; }), midpoint);
  }

 private:
  /// Successes beyond those expected, weighted by their offset if it `leans`.
  double surplus(double slope, double midpoint, bool leans) const {
    double sum = 0;
    for (const auto& [position, successes, failures] : tallies_) {
      const double z = slope * (position - midpoint);
      const double rare = 1 / (1 + std::exp(std::abs(z)));
      const double excess = z > 0 ? successes * rare - failures * (1 - rare)
                                  : successes * (1 - rare) - failures * rare;
      sum += excess * (leans ? position - midpoint : 1);
    }
    return sum;
  }

  const std::vector<Tally>& tallies_;
};

/// Where `above` turns negative on the way from `inside`, in steps that double; infinite if never.
double edge(const std::function<double(double)>& above, double inside, double step,
            double farthest) {
  for (; std::abs(step) < farthest; step *= 2) {
    if (above(inside + step) < 0) {
      if (above(inside) < 0) return inside;
      // Three digits of the step are plenty, and the profiles are costly.
      return inside +
             step * find_root([&](double share) { return above(inside + (share - 1) * step); }, 1,
                              2, 11) -
             step;
    }
    inside += step;
  }
  return std::copysign(HUGE_VAL, step);
}

Estimate midpoint_interval(const Likelihood& likelihood, double peak, double best, double step) {
  const auto above = [&](double midpoint) {
    return likelihood.best_at(midpoint) - (best - midpoint_drop);
  };
  return {peak, edge(above, peak, -step, 1e3), edge(above, peak, step, 1e3)};
}

/// From the slope's logarithm, and its profile likelihood less that at the interval's ends.
Estimate width_interval(double log_slope, const std::function<double(double)>& above) {
  const auto width = [](double at) {
    return std::numbers::pi / std::numbers::sqrt3 * std::exp(-at);
  };
  return {width(log_slope), width(edge(above, log_slope, 0.3, 20)),
          width(edge(above, log_slope, -0.3, 8))};
}

LogisticFit with_plateaus(const PlateauFit& fit) {
  using Curve = PlateauFit::Curve;
  const auto above = [&fit](double Curve::* held, double drop) {
    return [&fit, held, level = fit.log_likelihood() - drop](double value) {
      return fit.profile(held, value) - level;
    };
  };
  const auto [peak, log_slope, floor, ceiling] = fit.curve();
  const auto around = above(&Curve::midpoint, midpoint_drop);
  const double step = 0.3 * std::exp(-log_slope);
  return {.midpoint = {peak, edge(around, peak, -step, 1e3), edge(around, peak, step, 1e3)},
          .width = width_interval(log_slope, above(&Curve::log_slope, width_drop)),
          .floor = floor,
          .ceiling = ceiling};
}

LogisticFit fit_overlapping(const std::vector<Tally>& tallies) {
  const Likelihood likelihood(tallies);
  const double slope =
      likelihood.best_slope([&](double guess) { return likelihood.best_midpoint(guess); });
  const double peak = likelihood.best_midpoint(slope);
  const double best = likelihood.at(slope, peak);
  // A few failures far on the good side would flatten the whole curve.
  if (const PlateauFit other(tallies); other.log_likelihood() > best + plateau_gain)
    return with_plateaus(other);
  const auto above = [&](double log_slope) {
    return likelihood.at(std::exp(log_slope), likelihood.best_midpoint(std::exp(log_slope))) -
           (best - width_drop);
  };
  return {midpoint_interval(likelihood, peak, best, std::min(0.3 / slope, 1.0)),
          width_interval(std::log(slope), above)};
}

/// All before `last_failure` fail, and all after `first_success` succeed.
LogisticFit fit_separated(const std::vector<Tally>& tallies, std::size_t last_failure,
                          std::size_t first_success) {
  const bool mixed = last_failure == first_success;
  const auto rate = [&](std::size_t i) {
    return tallies[i].successes / (tallies[i].successes + tallies[i].failures);
  };
  const std::size_t left = mixed ? std::max<std::size_t>(last_failure, 1) - 1 : last_failure;
  const std::size_t right = mixed ? std::min(first_success + 1, tallies.size() - 1) : first_success;
  const double peak = (tallies[last_failure].position + tallies[first_success].position) / 2;
  const Likelihood likelihood(tallies);
  Estimate midpoint = midpoint_interval(likelihood, peak, likelihood.saturated(),
                                        tallies[right].position - tallies[left].position);
  if (mixed) {
    const std::size_t other = rate(last_failure) > 0.5 ? left : right;
    // At an end of the range, the rate may never reach 1/2.
    midpoint.value = rate(last_failure) == 0.5 ? peak : no_value;
    if (other != last_failure) {
      midpoint.value = std::lerp(peak, tallies[other].position,
                                 (0.5 - rate(last_failure)) / (rate(other) - rate(last_failure)));
    }
  }
  // A mixed position ends the interval if its rate clearly differs from 1/2.
  const Estimate mixed_rate = proportion(static_cast<Index>(tallies[last_failure].successes),
                                         static_cast<Index>(tallies[last_failure].failures), 0);
  midpoint.low =
      std::min(midpoint.low, mixed && mixed_rate.high < 0.5 ? peak : tallies[left].position);
  midpoint.high =
      std::max(midpoint.high, mixed && mixed_rate.low > 0.5 ? peak : tallies[right].position);
  return {.midpoint = midpoint, .width = {no_value, 0, HUGE_VAL}, .separated = true};
}

}  // namespace

LogisticFit fit_logistic(std::vector<Tally> tallies) {
  Tally moments{0, 0, 0};
  Tally totals{0, 0, 0};
  for (const auto& [position, successes, failures] : tallies) {
    moments = {0, moments.successes + position * successes, moments.failures + position * failures};
    totals = {0, totals.successes + successes, totals.failures + failures};
  }
  const double lead = moments.successes * totals.failures - moments.failures * totals.successes;
  if (tallies.size() < 2 || lead == 0) return {};

  const double origin = tallies.front().position;
  const double span = tallies.back().position - origin;
  std::size_t last_failure = 0;
  std::size_t first_success = tallies.size();
  for (std::size_t i = 0; i < tallies.size(); ++i) {
    Tally& tally = tallies[i];
    tally.position = (tally.position - origin) / span;
    if (lead < 0) std::swap(tally.successes, tally.failures);
    if (tally.failures > 0) last_failure = i;
    if (tally.successes > 0) first_success = std::min(first_success, i);
  }
  LogisticFit fit = last_failure > first_success
                        ? fit_overlapping(tallies)
                        : fit_separated(tallies, last_failure, first_success);
  fit.rises = lead > 0;
  if (!fit.rises) std::tie(fit.floor, fit.ceiling) = std::pair(1 - fit.ceiling, 1 - fit.floor);
  for (const auto end : {&Estimate::value, &Estimate::low, &Estimate::high}) {
    fit.midpoint.*end = origin + span * fit.midpoint.*end;
    fit.width.*end *= span;
  }
  return fit;
}

}  // namespace phaseline
