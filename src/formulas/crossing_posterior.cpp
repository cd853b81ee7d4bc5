// At z = |position - crossing| / scale, the expected outcome of that side of the crossing has the
// probability 1/2 + a tanh(z / 4a), where 1/2 + a is the side's plateau. A plateau of 1 gives the
// logistic curve. Each side depends on its own plateau alone, so the two are integrated separately.
#include "formulas/crossing_posterior.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>
#include <span>
#include <utility>

namespace phaseline {
namespace {

using PerPlateau = std::array<double, 8>;
constexpr PerPlateau plateau_rates{1, 0.98, 0.94, 0.88, 0.8, 0.72, 0.64, 0.57};
constexpr PerPlateau plateau_priors{0.4, 0.1, 0.08, 0.08, 0.08, 0.08, 0.08, 0.1};
/// The prior weight of two sides whose scales differ by 0, 1, 2, or more octaves.
constexpr std::array skew_priors{1.0, 0.3, 0.03, 1e-6};

/// Row i of the table is for sqrt(z) = i / rows_per_root, which resolves small z best.
constexpr double rows_per_root = 128;
constexpr int last_table_row = 512;
constexpr double max_octaves = 24;
/// The posterior mass beyond each end of an interval. In simulation, 2.5% covers too rarely.
constexpr double small_sample_tail = 0.015;
constexpr double large_sample_tail = 0.02;
constexpr double width_tail = 0.005;
constexpr std::size_t max_node_count = 250;
/// Terms this far below the largest, in logarithm, are dropped from a sum.
constexpr double negligible_log_ratio = 16;

struct LogProbabilities {
  PerPlateau expected;
  PerPlateau opposite;
};

const std::vector<LogProbabilities>& get_log_probability_table() {
  static const std::vector<LogProbabilities> table = [] {
    std::vector<LogProbabilities> rows(last_table_row + 1);
    for (int row = 0; row <= last_table_row; ++row) {
      const double z = std::pow(row / rows_per_root, 2);
      for (std::size_t i = 0; i < plateau_rates.size(); ++i) {
        const double amplitude = plateau_rates[i] - 0.5;
        const double excess = amplitude * std::tanh(z / (4 * amplitude));
        rows[row].expected[i] = std::log(0.5 + excess);
        rows[row].opposite[i] = std::log(0.5 - excess);
      }
    }
    return rows;
  }();
  return table;
}

/// Returns the standard deviation of a logistic rise between two plateaus with the same slope.
double compute_width(double scale, double left_rate, double right_rate) {
  return std::numbers::pi / std::numbers::sqrt3 * 4 * scale /
         (1 / (left_rate - 0.5) + 1 / (right_rate - 0.5));
}

class MarginalLikelihood {
 public:
  /// The prior is uniform in the scale's logarithm, with `scales_per_octave` grid points.
  MarginalLikelihood(std::span<const Tally> tallies, int scales_per_octave)
      : tallies_(tallies), scales_per_octave_(scales_per_octave) {
    const double span = tallies.back().position - tallies.front().position;
    double min_gap = span;
    for (std::size_t i = 1; i < tallies.size(); ++i)
      min_gap = std::min(min_gap, tallies[i].position - tallies[i - 1].position);
    // Scales far below the smallest gap all look like a step.
    const double octaves = std::min(std::log2(4 * span / min_gap), max_octaves);
    for (int i = 0; i < octaves * scales_per_octave; ++i)
      scales_.push_back(span / 4 * std::exp2(-static_cast<double>(i) / scales_per_octave));
    plateaus_.resize(scales_.size());
  }

  const std::vector<double>& get_scales() const { return scales_; }

  /// Returns the logarithm of the likelihood, summed over scales and plateaus.
  double evaluate(double crossing) {
    const auto middle = std::ranges::lower_bound(tallies_, crossing, {}, &Tally::position);
    const double log_factor = evaluate_side(0, {tallies_.begin(), middle}, crossing) +
                              evaluate_side(1, {middle, tallies_.end()}, crossing);
    // The sides' scales may differ by octaves, so that a skewed curve does not shift the crossing.
    const std::size_t count = scales_.size();
    const auto& [left, right] = side_weights_;
    weights_.assign(count, 0);
    for (std::size_t i = 0; i < count; ++i) {
      for (std::size_t j = i % scales_per_octave_; j < count && left[i] > 0;
           j += scales_per_octave_) {
        const std::size_t octaves = (std::max(i, j) - std::min(i, j)) / scales_per_octave_;
        const double weight =
            skew_priors[std::min(octaves, skew_priors.size() - 1)] * left[i] * right[j];
        weights_[i] += weight / 2;
        weights_[j] += weight / 2;
      }
    }
    const double total = std::accumulate(weights_.begin(), weights_.end(), 0.0);
    for (double& weight : weights_) weight /= total;
    return log_factor + std::log(total);
  }

  /// Returns the scale that the posterior exceeds with `probability`, given `crossing`.
  double find_scale(double crossing, double probability) {
    evaluate(crossing);
    std::size_t i = 0;
    for (; weights_[i] < probability; ++i) probability -= weights_[i];
    return scales_[i] * std::pow(scales_[0] / scales_[1], 0.5 - probability / weights_[i]);
  }

  /// Calls `visit(width, weight)` for the posterior of the width, given `crossing` and equal scales
  /// on both sides. The weights sum to 1, or to 0 if equal scales are implausible.
  void visit_widths(double crossing, auto visit) {
    evaluate(crossing);
    const auto& [lefts, rights] = side_weights_;
    const double total = std::inner_product(lefts.begin(), lefts.end(), rights.begin(), 0.0);
    for (std::size_t i = 0; i < scales_.size(); ++i) {
      if (lefts[i] * rights[i] <= 1e-4 * total) continue;
      for (std::size_t left = 0; left < plateau_rates.size(); ++left) {
        for (std::size_t right = 0; right < plateau_rates.size(); ++right) {
          visit(compute_width(scales_[i], plateau_rates[left], plateau_rates[right]),
                lefts[i] * rights[i] / total * plateaus_[i][0][left] * plateaus_[i][1][right]);
        }
      }
    }
  }

 private:
  /// Fills `side_weights_` and `plateaus_` for one side. Returns the logarithm of the factor that
  /// the weights are relative to.
  double evaluate_side(std::size_t side, std::span<const Tally> tallies, double crossing) {
    roots_.clear();
    for (const Tally& tally : tallies)
      roots_.push_back(std::sqrt(std::abs(tally.position - crossing)));
    std::vector<double>& weights = side_weights_[side];
    weights.resize(scales_.size());
    for (std::size_t i = 0; i < scales_.size(); ++i) {
      plateaus_[i][side] = sum_side(tallies, side == 1, scales_[i]);
      weights[i] = std::ranges::max(plateaus_[i][side]);
    }
    const double peak = std::ranges::max(weights);
    for (std::size_t i = 0; i < scales_.size(); ++i) {
      const double log_ratio = weights[i] - peak;
      weights[i] = log_ratio > -negligible_log_ratio
                       ? std::exp(log_ratio) * normalize(plateaus_[i][side])
                       : 0;
    }
    return peak;
  }

  PerPlateau sum_side(std::span<const Tally> side, bool expects_success, double scale) const {
    const std::vector<LogProbabilities>& table = get_log_probability_table();
    const double factor = rows_per_root / std::sqrt(scale);
    PerPlateau sum{};
    for (std::size_t j = 0; j < side.size(); ++j) {
      const auto& row = table[static_cast<int>(
          std::min(roots_[j] * factor + 0.5, static_cast<double>(last_table_row)))];
      const double expected = expects_success ? side[j].successes : side[j].failures;
      const double opposite = expects_success ? side[j].failures : side[j].successes;
#pragma omp simd
      for (std::size_t i = 0; i < sum.size(); ++i)
        sum[i] += expected * row.expected[i] + opposite * row.opposite[i];
    }
    return sum;
  }

  /// Replaces log-likelihoods by the posterior of the plateau. Returns the prior mean of the
  /// likelihood, relative to its largest value.
  static double normalize(PerPlateau& values) {
    const double peak = std::ranges::max(values);
    double sum = 0;
    for (std::size_t i = 0; i < values.size(); ++i) {
      const double log_ratio = values[i] - peak;
      values[i] = log_ratio > -negligible_log_ratio ? plateau_priors[i] * std::exp(log_ratio) : 0;
      sum += values[i];
    }
    for (double& value : values) value /= sum;
    return sum;
  }

  std::span<const Tally> tallies_;
  std::size_t scales_per_octave_;
  std::vector<double> scales_;
  /// sqrt|position - crossing| for each tally of one side.
  std::vector<double> roots_;
  /// After `evaluate`: the posterior of the scale, and for each scale that of each side's plateau.
  std::vector<double> weights_;
  std::vector<std::array<PerPlateau, 2>> plateaus_;
  /// The likelihood of each side at each scale, averaged over its plateaus.
  std::array<std::vector<double>, 2> side_weights_;
};

/// Returns a uniform grid on [0, 1], and an evenly spaced subset of the tallies' positions.
std::vector<double> get_initial_nodes(std::span<const Tally> tallies) {
  constexpr std::size_t count = 10;
  std::vector<double> nodes;
  for (std::size_t i = 0; i <= count; ++i) {
    nodes.push_back(static_cast<double>(i) / count);
    nodes.push_back(std::clamp(tallies[i * (tallies.size() - 1) / count].position, 0.0, 1.0));
  }
  std::ranges::sort(nodes);
  nodes.erase(std::ranges::unique(nodes).begin(), nodes.end());
  return nodes;
}

}  // namespace

// The trapezoidal rule, on a grid that bisects the cell with the largest error estimate.
CrossingPosterior::CrossingPosterior(std::vector<Tally> tallies, double low, double high)
    : tallies_(std::move(tallies)), origin_(low), length_(high - low) {
  for (Tally& tally : tallies_) tally.position = (tally.position - origin_) / length_;
  positions_ = get_initial_nodes(tallies_);
  MarginalLikelihood likelihood(tallies_, 1);
  std::vector<double> densities(positions_.size());
  std::ranges::transform(positions_, densities.begin(),
                         [&](double crossing) { return likelihood.evaluate(crossing); });
  double log_peak = std::ranges::max(densities);
  for (double& density : densities) density = std::exp(density - log_peak);

  for (;;) {
    probabilities_.assign(1, 0);
    std::size_t worst = 0;
    double max_error = 0;
    for (std::size_t i = 1; i < positions_.size(); ++i) {
      const double length = positions_[i] - positions_[i - 1];
      const double mass = length * (densities[i - 1] + densities[i]) / 2;
      probabilities_.push_back(probabilities_.back() + mass);
      const double error = length * std::abs(densities[i] - densities[i - 1]) + 0.2 * mass;
      if (error <= max_error) continue;
      max_error = error;
      worst = i;
    }
    if (max_error < 0.03 * probabilities_.back() || positions_.size() >= max_node_count) break;
    const double middle = std::midpoint(positions_[worst - 1], positions_[worst]);
    const double log_density = likelihood.evaluate(middle);
    if (log_density > log_peak) {
      const double factor = std::exp(std::exchange(log_peak, log_density) - log_density);
      for (double& density : densities) density *= factor;
    }
    const auto offset = static_cast<std::ptrdiff_t>(worst);
    positions_.insert(positions_.begin() + offset, middle);
    densities.insert(densities.begin() + offset, std::exp(log_density - log_peak));
  }
  const double total = probabilities_.back();
  for (double& probability : probabilities_) probability /= total;
}

double CrossingPosterior::compute_typical_width() const {
  const double scale = MarginalLikelihood(tallies_, 1).find_scale(get_unit_quantile(0.5), 0.5);
  return length_ * compute_width(scale, 1, 1);
}

Estimate CrossingPosterior::estimate_midpoint() const {
  double trial_count = 0;
  for (const Tally& tally : tallies_) trial_count += tally.successes + tally.failures;
  const double tail =
      std::lerp(large_sample_tail, small_sample_tail, std::min(1.0, 150 / trial_count));
  return {get_quantile(0.5), get_quantile(tail), get_quantile(1 - tail)};
}

Estimate CrossingPosterior::estimate_width() const {
  constexpr int sample_count = 16;
  MarginalLikelihood likelihood(tallies_, 4);
  std::vector<std::pair<double, double>> widths;
  for (int i = 0; i < sample_count; ++i) {
    likelihood.visit_widths(get_unit_quantile((i + 0.5) / sample_count),
                            [&](double width, double mass) {
                              if (mass > 1e-4) widths.emplace_back(width, mass);
                            });
  }
  if (widths.empty()) return LogisticFit().width;
  std::ranges::sort(widths);
  for (std::size_t i = 1; i < widths.size(); ++i) widths[i].second += widths[i - 1].second;
  const auto find_width = [&](double probability) {
    return std::ranges::lower_bound(widths, probability * widths.back().second, {},
                                    &std::pair<double, double>::second)
        ->first;
  };
  // An end of the interval that reaches an end of the prior is open. The lower end also allows for
  // a normal law of thresholds.
  const double low = find_width(width_tail);
  const double high = find_width(1 - width_tail);
  return {length_ * find_width(0.5),
          low > 4 * likelihood.get_scales().back() ? length_ * low / logistic_steepness : 0,
          high < likelihood.get_scales().front() ? length_ * high : HUGE_VAL};
}

double CrossingPosterior::get_quantile(double probability) const {
  return origin_ + length_ * get_unit_quantile(probability);
}

double CrossingPosterior::get_unit_quantile(double probability) const {
  const auto i = std::ranges::lower_bound(probabilities_, probability) - probabilities_.begin();
  return std::lerp(
      positions_[i - 1], positions_[i],
      (probability - probabilities_[i - 1]) / (probabilities_[i] - probabilities_[i - 1]));
}

}  // namespace phaseline
