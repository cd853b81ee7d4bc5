#include "formulas/intervals.hpp"

#include <algorithm>
#include <boost/math/distributions/binomial.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <limits>
#include <numeric>

namespace phaseline {
namespace {

using Binomial = boost::math::binomial_distribution<double>;

constexpr double tail = 0.025;
constexpr double z = 1.959963984540054;
constexpr double none = std::numeric_limits<double>::quiet_NaN();
constexpr double infinity = std::numeric_limits<double>::infinity();

/// The largest count with P(heads <= count) <= 2.5% in `tosses` of a fair coin; -1 if none.
Index fewest_plausible_heads(Index tosses) {
  const auto n = static_cast<double>(tosses);
  auto count = static_cast<Index>(std::ceil((n - z * std::sqrt(n)) / 2));
  while (count >= 0 && cdf(Binomial(n, 0.5), static_cast<double>(count)) > tail) --count;
  return count;
}

}  // namespace

Estimate proportion(Index successes, Index failures, Index undecided) {
  const auto hits = static_cast<double>(successes);
  const auto decided = static_cast<double>(successes + failures);
  const double all = decided + static_cast<double>(undecided);
  if (decided == 0) return {none, 0, 1};
  return {hits / decided, Binomial::find_lower_bound_on_p(all, hits, tail),
          Binomial::find_upper_bound_on_p(all, hits + static_cast<double>(undecided), tail)};
}

Estimate median(std::vector<double> values, Index missing) {
  const Index n = std::ssize(values);
  if (n == 0) return {none, -infinity, infinity};
  // Each selection leaves the next a smaller part to search.
  const auto order = [&](Index rank, Index first, Index end) {
    std::nth_element(values.begin() + first, values.begin() + rank, values.begin() + end);
    return values[rank];
  };
  const Index rank = fewest_plausible_heads(n + missing) - missing;
  const Index skipped = std::max<Index>(rank, 0);
  const double low = order(skipped, 0, n);
  const double high = order(n - 1 - skipped, skipped, n);
  const double below = order((n - 1) / 2, skipped, n - skipped);
  const double middle = (below + order(n / 2, skipped, n - skipped)) / 2;
  return rank < 0 ? Estimate{middle, -infinity, infinity} : Estimate{middle, low, high};
}

Estimate median_of_known(std::vector<double> values, Index count) {
  std::erase_if(values, [](double value) { return std::isnan(value); });
  const Index missing = count - std::ssize(values);
  Estimate estimate = median(std::move(values), missing);
  estimate.low = std::max(estimate.low, 0.0);
  return estimate;
}

Estimate mean(double count, double sum, double deviations) {
  if (count < 2) return {count > 0 ? sum : none, -infinity, infinity};
  const double margin = quantile(boost::math::students_t(count - 1), 1 - tail) *
                        std::sqrt(std::max(deviations, 0.0) / (count - 1) / count);
  return {sum / count, sum / count - margin, sum / count + margin};
}

Estimate mean(std::span<const double> values) {
  const auto count = static_cast<double>(values.size());
  const double sum = std::accumulate(values.begin(), values.end(), 0.0);
  double deviations = 0;
  for (const double value : values) deviations += (value - sum / count) * (value - sum / count);
  return mean(count, sum, deviations);
}

Estimate standard_deviation(std::span<const double> values) {
  const auto n = static_cast<double>(values.size());
  if (n < 2) return {none, 0, infinity};
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / n;
  double squares = 0;
  double fourths = 0;
  for (const double value : values) {
    const double square = (value - mean) * (value - mean);
    squares += square;
    fourths += square * square;
  }
  const double deviation = std::sqrt(squares / (n - 1));
  if (n < 5 || squares == 0) return {deviation, 0, infinity};
  // A small sample's kurtosis is too low on average, so the normal's serves as a floor.
  const double kurtosis = std::max(3.0, n * fourths / (squares * squares));
  const double inflation = n / (n - z);
  const double log_error = inflation * std::sqrt((kurtosis - (n - 3) / n) / (n - 1));
  const double centre = deviation * std::sqrt(inflation);
  return {deviation, centre * std::exp(-z * log_error / 2), centre * std::exp(z * log_error / 2)};
}

double half_rate_margin(Index trials) {
  // Halfway between the last count that a sign test rejects and the first that it accepts.
  return 0.5 -
         (static_cast<double>(fewest_plausible_heads(trials)) + 0.5) / static_cast<double>(trials);
}

double level_crossing(std::span<const double> sorted_thresholds, double level) {
  if (level >= 1) return -infinity;
  if (level <= 0) return infinity;
  const auto n = static_cast<double>(sorted_thresholds.size());
  // The share falls by one trial's worth between k and k + 1 for each threshold at k.
  const auto position = [&](double rank, double lost) {
    const double k = sorted_thresholds[static_cast<std::size_t>(rank)];
    const auto ties = std::ranges::equal_range(sorted_thresholds, k);
    const auto earlier = static_cast<double>(ties.begin() - sorted_thresholds.begin());
    return k + (lost - earlier) / static_cast<double>(ties.size());
  };
  // Where the share rests exactly on the level, take the middle of that stretch.
  const double lost = (1 - level) * n;
  return (position(std::ceil(lost) - 1, lost) + position(std::floor(lost), lost)) / 2;
}

}  // namespace phaseline
