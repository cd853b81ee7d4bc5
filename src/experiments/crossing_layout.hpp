#pragma once

#include <vector>

#include "experiments/crossing_estimate.hpp"
#include "experiments/crossing_search.hpp"

namespace phaseline {

/// Which crossings the outcomes show.
struct CrossingLayout {
  std::vector<Crossing> crossings;
  /// Whether each lies between two significant segments.
  bool is_significant = false;
  /// Whether there are more than two crossings beyond doubt.
  bool has_several = false;
  /// Positions whose outcomes suggest another crossing, and need more trials.
  std::vector<double> suspects;
};

CrossingLayout find_layout(const CrossingSearch& search, OutcomeCounts counts);

}  // namespace phaseline
