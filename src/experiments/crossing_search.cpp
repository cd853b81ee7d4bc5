#include "experiments/crossing_search.hpp"

#include <cmath>
#include <cstdlib>
#include <map>
#include <set>

#include "experiments/crossing_exploration.hpp"
#include "experiments/crossing_layout.hpp"
#include "experiments/crossing_refinement.hpp"

namespace phaseline {
namespace {

using Outcomes = std::span<const CrossingSearch::Outcome>;
using Finding = CrossingSearch::Finding;

/// The first round spreads this many over the whole range.
constexpr Index survey_trials = 16;

std::vector<OutcomeCount> count_outcomes(const SearchScale& scale, Outcomes outcomes) {
  std::map<double, OutcomeCount> by_position;
  for (const auto& [position, success] : outcomes) {
    if (std::isnan(position)) continue;
    OutcomeCount& count = by_position[position];
    ++(!success ? count.undecided : *success ? count.successes : count.failures);
  }
  std::vector<OutcomeCount> counts;
  counts.reserve(by_position.size());
  for (auto& [position, count] : by_position) {
    count.position = position;
    count.coordinate = scale.to_coordinate(position);
    counts.push_back(count);
  }
  return counts;
}

/// Returns no positions if the search is complete.
std::vector<double> choose_positions(const CrossingSearch& search, OutcomeCounts counts,
                                     Range round) {
  const CrossingLayout layout = find_layout(search, counts);
  if (layout.has_several) return {};
  if (layout.crossings.empty()) return Exploration(search, counts).choose_positions(round.count);

  std::vector<Refinement> refinements;
  refinements.reserve(layout.crossings.size());
  for (const Crossing& crossing : layout.crossings) refinements.emplace_back(search, crossing);
  if (layout.is_significant && layout.suspects.empty() &&
      std::ranges::all_of(refinements, &Refinement::may_be_precise) &&
      std::ranges::all_of(refinements, [](const Refinement& refinement) {
        return refinement.estimate(false).first != Finding::imprecise;
      })) {
    return {};
  }
  Index turn = 0;
  for (Index trial = 0; trial < round.first; trial = CrossingSearch::round_of(trial).end()) ++turn;
  std::vector<double> positions;
  append_evenly(layout.suspects, 3 * round.count / 8, positions);
  const Index crossing_count = std::ssize(refinements);
  refinements[turn % crossing_count].choose_positions(round.count - std::ssize(positions),
                                                      turn / crossing_count, positions);
  return positions;
}

/// Converts `fit` to the key's units. What lies outside the positions of `counts` would be an
/// extrapolation, so such a midpoint is NaN and such an end of its interval is infinite.
LogisticFit convert_to_key_units(const CrossingSearch& search, OutcomeCounts counts,
                                 bool is_significant, LogisticFit fit) {
  Estimate& midpoint = fit.midpoint;
  for (const auto end : {&Estimate::value, &Estimate::low, &Estimate::high})
    midpoint.*end = SearchScale(search).to_position(midpoint.*end);
  const double low = counts.front().position;
  const double high = counts.back().position;
  if (search.logarithmic) {
    for (const auto end : {&Estimate::value, &Estimate::low, &Estimate::high})
      fit.width.*end *= midpoint.*end;
  }
  if (midpoint.low < low - search.step) midpoint.low = -HUGE_VAL;
  if (midpoint.high > high + search.step) midpoint.high = HUGE_VAL;
  if (!is_significant && std::isinf(midpoint.high - midpoint.low)) return {};
  if (!(midpoint.value >= low && midpoint.value <= high)) {
    midpoint.value = std::nan("");
    fit.width = LogisticFit().width;
  }
  return fit;
}

}  // namespace

double round_position(double position, double step) {
  const std::string text = step > 0 ? fmt::format("{:.13g}", step * std::round(position / step))
                                    : fmt::format("{:.9g}", position);
  return std::strtod(text.c_str(), nullptr);
}

Range CrossingSearch::round_of(Index trial) {
  Range round{0, survey_trials};
  while (round.end() <= trial) round = {round.end(), std::max<Index>(1, round.end() / 48) * 8};
  return round;
}

std::vector<Proposal> CrossingSearch::propose(Outcomes outcomes) const {
  const Range round = round_of(std::ssize(outcomes));
  const SearchScale scale(*this);
  const std::vector<OutcomeCount> counts = count_outcomes(scale, outcomes);
  std::vector<double> positions;
  if (counts.size() < 2 || counts.front().position > low || counts.back().position < high) {
    positions = {low, high};
    for (Index i = 1; i < round.count - 1; ++i) {
      const double fraction = static_cast<double>(i) / static_cast<double>(round.count - 1);
      positions.push_back(
          scale.to_valid_position(scale.to_coordinate(low) + fraction * scale.get_initial_span()));
    }
  } else {
    positions = choose_positions(*this, counts, round);
  }
  std::ranges::sort(positions);
  std::vector<Proposal> proposals;
  for (Index trial = round.first; const double position : positions) {
    if (proposals.empty() || proposals.back().position != position)
      proposals.push_back({{trial, 0}, position});
    ++proposals.back().trials.count;
    ++trial;
  }
  return proposals;
}

CrossingSearch::Verdict CrossingSearch::conclude(Outcomes outcomes) const {
  const std::vector<OutcomeCount> counts = count_outcomes(SearchScale(*this), outcomes);
  Verdict verdict{.finding = Finding::imprecise, .range_low = low, .range_high = high};
  if (counts.size() < 2) return verdict;
  verdict.range_low = std::min(low, counts.front().position);
  verdict.range_high = std::max(high, counts.back().position);
  const CrossingLayout layout = find_layout(*this, counts);
  if (layout.crossings.empty()) {
    verdict.finding =
        layout.has_several ? Finding::several : Exploration(*this, counts).get_finding();
    return verdict;
  }
  std::set<Finding> findings;
  for (const Crossing& crossing : layout.crossings) {
    const auto [finding, fit] = Refinement(*this, crossing).estimate(true);
    (findings.empty() ? verdict.fit : verdict.second_fit.emplace()) =
        convert_to_key_units(*this, counts, layout.is_significant, fit);
    findings.insert(finding);
  }
  if (!layout.is_significant || !layout.suspects.empty() || findings.contains(Finding::imprecise))
    return verdict;
  verdict.finding = verdict.second_fit && !findings.contains(Finding::undecided)
                        ? Finding::window
                        : *findings.rbegin();
  return verdict;
}

}  // namespace phaseline
