#pragma once

#include <optional>
#include <vector>

#include "formulas/intervals.hpp"

namespace phaseline {

/// What one trial proved: recovered <= k* < failed.
struct Bracket {
  double recovered;
  double failed;
  /// Whether it is narrow enough to stand for k*.
  bool decided;
};

struct ThresholdStatistics {
  Estimate midpoint;
  Estimate width;
  /// Set if the brackets are too wide to resolve the midpoint: the medians of their two ends.
  std::optional<Bracket> median_bracket = std::nullopt;
};

/// Estimates come from the decided brackets, with each k* uniform in its bracket. The midpoint's
/// interval inverts a sign test, and holds wherever in its bracket each k* lies. The midpoint is
/// NaN if success never falls to 1/2 by k = N. It and the width are NaN if the brackets do not
/// resolve them.
ThresholdStatistics threshold_statistics(const std::vector<Bracket>& brackets, Index N);

}  // namespace phaseline
