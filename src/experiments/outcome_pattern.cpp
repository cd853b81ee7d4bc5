#include "experiments/outcome_pattern.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace phaseline {
namespace {

bool is_significant_majority(double count, double total, double min_evidence) {
  // The evidence is at most ln 2 lead^2 / total, which spares most logarithms.
  const double lead = 2 * count - total;
  return lead > 0 && std::numbers::ln2 * lead * lead >= min_evidence * total &&
         compute_majority_evidence(count, total) >= min_evidence;
}

}  // namespace

double compute_majority_evidence(double count, double total) {
  if (2 * count <= total) return 0;
  const double rest = total - count;
  return count * std::log(2 * count / total) + (rest > 0 ? rest * std::log(2 * rest / total) : 0);
}

std::optional<Segment> find_first_segment(OutcomeCounts counts, std::optional<bool> success,
                                          double min_evidence) {
  for (std::size_t last = 0; last < counts.size(); ++last) {
    const bool outcome = success.value_or(counts[last].get_lead(true) > 0);
    if (counts[last].get_count(outcome) == 0) continue;
    double count = 0;
    double total = 0;
    for (std::size_t first = last + 1; first-- > 0;) {
      count += counts[first].get_count(outcome);
      total += counts[first].get_total();
      if (is_significant_majority(count, total, min_evidence)) return Segment{first, last, outcome};
    }
  }
  return std::nullopt;
}

std::vector<Segment> find_alternating_segments(OutcomeCounts counts, double min_evidence) {
  std::vector<Segment> segments;
  std::optional<bool> success;
  std::size_t start = 0;
  while (auto segment = find_first_segment(counts.subspan(start), success, min_evidence)) {
    segment->first += start;
    segment->last += start;
    segments.push_back(*segment);
    start = segment->last + 1;
    success = !segment->success;
  }
  return segments;
}

Segment find_leading_segment(OutcomeCounts counts, bool success) {
  Segment best{0, 0, success};
  double max_lead = 0;
  double lead = 0;
  for (std::size_t first = 0, last = 0; last < counts.size(); ++last) {
    if (lead <= 0) first = last;
    lead = std::max(lead, 0.0) + counts[last].get_lead(success);
    if (lead <= max_lead) continue;
    max_lead = lead;
    best = {first, last, success};
  }
  return best;
}

OutcomeStep find_best_step(OutcomeCounts counts, std::optional<bool> rises) {
  double total_lead = 0;
  for (const OutcomeCount& count : counts) total_lead += count.get_lead(true);
  OutcomeStep best{1, true, -HUGE_VAL};
  double lead_before = 0;
  for (std::size_t cut = 1; cut < counts.size(); ++cut) {
    lead_before += counts[cut - 1].get_lead(true);
    const double rise = total_lead - 2 * lead_before;
    const bool direction = rises.value_or(rise > 0);
    const double gain = ((direction ? rise : -rise) - std::abs(total_lead)) / 2;
    if (gain > best.gain) best = {cut, direction, gain};
  }
  return best;
}

}  // namespace phaseline
