#include "experiments/crossing_layout.hpp"

#include <cmath>
#include <numeric>
#include <ranges>

namespace phaseline {
namespace {

/// `side` runs inward from an end of the range, and should have the outcome `success`. Returns a
/// position to repeat if the other outcome leads near that end, as it does outside a window.
std::optional<double> find_contrary_end(const auto& side, bool success) {
  constexpr double max_trials = 128;
  std::optional<double> outermost;
  double lead = 0;
  double total = 0;
  for (const OutcomeCount& count : side) {
    lead += count.get_lead(!success);
    total += count.get_total();
    if (total >= max_trials) break;
    if (!outermost && count.get_lead(!success) > 0) outermost = count.position;
    if (lead > 0) return outermost;
  }
  return std::nullopt;
}

}  // namespace

CrossingLayout find_layout(const CrossingSearch& search, OutcomeCounts counts) {
  CrossingLayout layout;
  std::vector<Segment> segments = find_alternating_segments(counts);
  if (segments.size() > 3) {
    const Segment weakest = std::ranges::min(segments, {}, [&](const Segment& segment) {
      double total = 0;
      for (std::size_t i = segment.first; i <= segment.last; ++i) total += counts[i].get_total();
      return total;
    });
    for (std::size_t i = weakest.first; i <= weakest.last; ++i)
      layout.suspects.push_back(counts[i].position);
    segments = find_alternating_segments(counts, 2 * significant_evidence);
    layout.has_several = segments.size() > 3;
    if (layout.has_several) return layout;
  }
  layout.is_significant = segments.size() > 1;

  // The prior extends past the range, so that an interval can be open at either end.
  const double margin = std::max(0.1 * (counts.back().coordinate - counts.front().coordinate),
                                 search.logarithmic ? 1 : 1.5 * search.step);
  const double low = counts.front().coordinate - margin;
  const double high = counts.back().coordinate + margin;
  if (segments.size() == 3) {
    const std::size_t first = segments[0].last + 1;
    const OutcomeCounts between = counts.subspan(first, segments[2].first - first);
    const Segment inner = find_leading_segment(between, segments[1].success);
    const double inner_low = between[inner.first].coordinate;
    const double inner_high = between[inner.last].coordinate;
    // Both edges use the position nearest to the middle of the window.
    const auto nearest = std::ranges::min_element(between, {}, [&](const OutcomeCount& count) {
      return std::abs(count.coordinate - std::midpoint(inner_low, inner_high));
    });
    const std::size_t middle = first + (nearest - between.begin());
    layout.crossings = {{counts.first(middle + 1), inner.success, low, inner_high},
                        {counts.subspan(middle), !inner.success, inner_low, high}};
    return layout;
  }
  const OutcomeStep step = find_best_step(
      counts, layout.is_significant ? std::optional(segments[1].success) : std::nullopt);
  if (!layout.is_significant && step.gain <= 0) return layout;
  layout.crossings = {{counts, step.rises, low, high}};
  for (const std::optional<double> position :
       {find_contrary_end(counts.first(step.cut), !step.rises),
        find_contrary_end(std::views::reverse(counts.subspan(step.cut)), step.rises)}) {
    if (position) layout.suspects.push_back(*position);
  }
  return layout;
}

}  // namespace phaseline
