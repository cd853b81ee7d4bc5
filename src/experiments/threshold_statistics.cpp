#include "experiments/threshold_statistics.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

namespace phaseline {
namespace {

std::vector<double> sort_projected(const std::vector<Bracket>& brackets, auto project) {
  std::vector<double> values(brackets.size());
  std::ranges::transform(brackets, values.begin(), project);
  std::ranges::sort(values);
  return values;
}

/// Returns the medians of the brackets' ends, rounded outward.
Bracket get_median_bracket(const std::vector<Bracket>& brackets) {
  return {sort_projected(brackets, std::mem_fn(&Bracket::recovered))[(brackets.size() - 1) / 2],
          sort_projected(brackets, std::mem_fn(&Bracket::failed))[brackets.size() / 2], false};
}

/// Returns whether the brackets are at most about two widths of the transition long. The ends of
/// longer ones are set by the first probes of the search, and so by its starting guess.
bool resolves_midpoint(const std::vector<Bracket>& brackets) {
  const std::vector<double> lengths =
      sort_projected(brackets, [](const Bracket& b) { return b.failed - b.recovered; });
  const std::vector<double> recovered = sort_projected(brackets, std::mem_fn(&Bracket::recovered));
  const std::vector<double> failed = sort_projected(brackets, std::mem_fn(&Bracket::failed));
  const std::size_t count = brackets.size();
  const double length = lengths[count / 2];
  // The width is about 0.7 sqrt(k) for incoherent matrices. It is evidently larger if a whole
  // bracket fits between the lowest and the highest tenth of the thresholds.
  return length <= std::max(1.0, 1.25 * std::sqrt(failed[count / 2])) ||
         recovered[count - 1 - count / 10] - failed[count / 10] >= length;
}

/// Returns where the mean of the brackets' success curves is 1/2, or the middle of a range on which
/// it is. Each curve falls linearly from 1 at `recovered` to 0 at `failed`.
double interpolate_midpoint(const std::vector<Bracket>& brackets) {
  std::map<std::pair<double, double>, double> counts;
  for (const Bracket& bracket : brackets) ++counts[{bracket.recovered, bracket.failed}];
  const auto count_failures = [&](double k) {
    double sum = 0;
    for (const auto& [ends, count] : counts)
      sum += count * std::clamp((k - ends.first) / (ends.second - ends.first), 0.0, 1.0);
    return sum;
  };
  const double half = static_cast<double>(brackets.size()) / 2;
  const Bracket median = get_median_bracket(brackets);
  // The curve is linear between whole k. Returns where it first passes 1/2, coming from `outside`.
  const auto find_crossing = [&](double outside, double inside) {
    const double sign = inside > outside ? 1 : -1;
    while (std::abs(inside - outside) > 1) {
      const double middle = std::floor((inside + outside) / 2);
      (sign * (count_failures(middle) - half) < 0 ? outside : inside) = middle;
    }
    const double start = count_failures(outside);
    return outside + sign * (half - start) / (count_failures(inside) - start);
  };
  return (find_crossing(median.recovered, median.failed) +
          find_crossing(median.failed, median.recovered)) /
         2;
}

/// Applies Sheppard's correction, for what rounding to the brackets' centers adds to the variance.
Estimate estimate_threshold_width(const std::vector<Bracket>& brackets) {
  const Estimate width = standard_deviation(
      sort_projected(brackets, [](const Bracket& b) { return (b.recovered + b.failed - 1) / 2; }));
  double rounding = 0;
  for (const auto& [recovered, failed, decided] : brackets)
    rounding += (std::pow(failed - recovered, 2) - 1) / 12 / static_cast<double>(brackets.size());
  if (rounding == 0) return width;
  const auto correct = [rounding](double raw) {
    return std::sqrt(std::max(0.0, raw * raw - rounding));
  };
  // Brackets several times wider than the spread say nothing of it.
  if (!(correct(width.value) > std::sqrt(rounding))) return {NAN, 0, HUGE_VAL};
  return {correct(width.value), correct(width.low), width.high};
}

}  // namespace

ThresholdStatistics threshold_statistics(const std::vector<Bracket>& brackets, Index N) {
  const auto max_k = static_cast<double>(N);
  ThresholdStatistics statistics{.midpoint = {NAN, 0, HUGE_VAL}, .width = {NAN, 0, HUGE_VAL}};
  if (brackets.empty()) return statistics;
  const double margin = half_rate_margin(std::ssize(brackets));
  statistics.midpoint.low = std::clamp(
      level_crossing(sort_projected(brackets, std::mem_fn(&Bracket::recovered)), 0.5 + margin), 0.0,
      max_k);
  const double high = level_crossing(
      sort_projected(brackets, [](const Bracket& b) { return b.failed - 1; }), 0.5 - margin);
  if (high <= max_k) statistics.midpoint.high = high;

  std::vector<Bracket> decided = brackets;
  std::erase_if(decided, [](const Bracket& bracket) { return !bracket.decided; });
  // A minority of decided trials is no sample of all thresholds.
  if (2 * decided.size() <= brackets.size() || !resolves_midpoint(decided)) {
    statistics.median_bracket = get_median_bracket(brackets);
    return statistics;
  }
  if (const double midpoint = interpolate_midpoint(decided); midpoint <= max_k)
    statistics.midpoint.value = midpoint;
  statistics.width = estimate_threshold_width(decided);
  if (decided.size() < brackets.size()) {
    // The others could lie anywhere, and the variance of the rest is a share of the whole.
    const double share = static_cast<double>(decided.size()) / static_cast<double>(brackets.size());
    statistics.width.low *= std::sqrt(share);
    statistics.width.high = HUGE_VAL;
  }
  return statistics;
}

}  // namespace phaseline
