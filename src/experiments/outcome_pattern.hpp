#pragma once

#include <optional>
#include <span>
#include <vector>

// Finds on which parts of a search's range the success rate is above 1/2, and on which it is below.
// It assumes nothing about the shape of the curve.
namespace phaseline {

/// The trials at one position.
struct OutcomeCount {
  /// The value of the open key, and that value on the search's linear or logarithmic scale.
  double position;
  double coordinate;
  double successes = 0;
  double failures = 0;
  double undecided = 0;

  double get_count(bool success) const { return success ? successes : failures; }
  double get_total() const { return successes + failures + undecided; }
  /// Returns by how many trials the outcome `success` outnumbers the other one.
  double get_lead(bool success) const { return get_count(success) - get_count(!success); }
};

/// In ascending order of position.
using OutcomeCounts = std::span<const OutcomeCount>;

/// Returns the log-likelihood ratio against a rate of 1/2, or 0 unless `count` > `total` / 2.
double compute_majority_evidence(double count, double total);

/// The indices from `first` to `last`, on which most trials have the outcome `success`.
struct Segment {
  std::size_t first;
  std::size_t last;
  bool success;
};

/// The evidence that makes a segment significant: that of six equal outcomes.
inline constexpr double significant_evidence = 4;

/// Returns the significant segment that ends first, with the outcome `success` if that is given.
/// Undecided trials count against a segment.
std::optional<Segment> find_first_segment(OutcomeCounts counts, std::optional<bool> success,
                                          double min_evidence = significant_evidence);

/// Returns the longest sequence of disjoint significant segments whose outcomes alternate. The
/// success rate crosses 1/2 between each and the next.
std::vector<Segment> find_alternating_segments(OutcomeCounts counts,
                                               double min_evidence = significant_evidence);

/// Returns the segment in which the outcome `success` leads by the most trials.
Segment find_leading_segment(OutcomeCounts counts, bool success);

/// A change of the majority outcome, just before the position with index `cut`.
struct OutcomeStep {
  std::size_t cut;
  bool rises;
  /// How many more trials it predicts than the best constant outcome does.
  double gain;
};

/// Returns the step that predicts most trials, in the direction `rises` if that is given.
/// `counts` has at least two positions.
OutcomeStep find_best_step(OutcomeCounts counts, std::optional<bool> rises = std::nullopt);

}  // namespace phaseline
