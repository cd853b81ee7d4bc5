#include "solvers/stall_detector.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>

namespace phaseline {
namespace {

enum class ResidualTrend : std::uint8_t { constant, fluctuating, falling };

/// Compares the sums over the last three quarters of `residuals`. The first can hold a transient.
ResidualTrend classify_trend(std::span<const double> residuals) {
  const std::size_t length = residuals.size() / 4;
  if (length == 0) return ResidualTrend::fluctuating;
  std::array<double, 3> sums{};
  for (std::size_t i = 0; i < sums.size(); ++i) {
    const std::span quarter = residuals.last((sums.size() - i) * length).first(length);
    sums[i] = std::accumulate(quarter.begin(), quarter.end(), 0.0);
  }
  const double resolution = 1e-4 * sums[1];
  const double first_fall = sums[0] - sums[1];
  const double second_fall = sums[1] - sums[2];
  if (std::min(first_fall, second_fall) > resolution) return ResidualTrend::falling;
  return std::max(std::abs(first_fall), std::abs(second_fall)) > resolution
             ? ResidualTrend::fluctuating
             : ResidualTrend::constant;
}

}  // namespace

StallDetector::StallDetector(const StoppingRule& rule)
    : rule_(rule), has_short_budget_(rule.max_iterations <= rule.nominal_iterations) {}

void StallDetector::add_iteration(const Progress& progress) {
  const bool is_lower = progress.residual < target_residual_;
  if (is_lower) target_residual_ = 0.99 * progress.residual;
  const bool is_progress = is_lower || (progress.is_improving && !has_short_budget_);
  stalled_iterations_ = is_progress ? 0 : stalled_iterations_ + 1;
}

bool StallDetector::has_stalled(std::span<const double> residuals, Index method_window) const {
  const Index window = get_window(method_window);
  if (stalled_iterations_ < window) return false;
  if (rule_.max_stalled_iterations || has_short_budget_) return true;
  if (stalled_iterations_ % window != 0) return false;
  const ResidualTrend trend = classify_trend(residuals.last(stalled_iterations_));
  if (trend == ResidualTrend::constant) return true;
  const Index window_count = trend == ResidualTrend::falling ? 50 : 5;
  return stalled_iterations_ >= window_count * window &&
         3 * stalled_iterations_ >= 2 * std::ssize(residuals);
}

bool StallDetector::has_stalled_at_limit(std::span<const double> residuals,
                                         Index method_window) const {
  return 2 * stalled_iterations_ >= std::max(std::ssize(residuals), get_window(method_window)) &&
         classify_trend(residuals.last(stalled_iterations_)) != ResidualTrend::falling;
}

Index StallDetector::get_window(Index method_window) const {
  if (rule_.max_stalled_iterations) return *rule_.max_stalled_iterations;
  if (rule_.nominal_iterations == 0) return method_window;
  return std::max<Index>(1, std::min(method_window, rule_.nominal_iterations));
}

}  // namespace phaseline
