#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <vector>

#include "experiments/crossing_search.hpp"

namespace phaseline {

/// Converts between positions and the coordinates in which the search is linear.
class SearchScale {
 public:
  explicit SearchScale(const CrossingSearch& search) : search_(search) {}

  double to_coordinate(double position) const {
    return search_.logarithmic ? std::log(position) : position;
  }
  double to_position(double coordinate) const {
    return search_.logarithmic ? std::exp(coordinate) : coordinate;
  }
  double get_initial_span() const {
    return to_coordinate(search_.high) - to_coordinate(search_.low);
  }

  /// Returns the nearest position at which a trial can run.
  double to_valid_position(double coordinate) const {
    const double position = to_position(coordinate);
    if (search_.constrain) return search_.constrain(position);
    return std::clamp(round_position(position, search_.step), search_.low, search_.high);
  }

  /// Returns a valid position strictly between two positions, near the middle.
  std::optional<double> bisect(double low, double high) const {
    const double middle = to_valid_position(std::midpoint(to_coordinate(low), to_coordinate(high)));
    return low < middle && middle < high ? std::optional(middle) : std::nullopt;
  }

  /// Returns how many valid positions lie strictly inside `interval`: 0, 1, or 2 for any more.
  int count_valid_positions(const Estimate& interval) const {
    const double low = to_position(interval.low);
    const double high = to_position(interval.high);
    if (search_.step == 0 || !(low >= search_.low || high <= search_.high)) return 2;
    // The tolerance is for an interval that ends at a position, up to the error of a root finder.
    const double tolerance = 1e-2 * search_.step;
    std::set<double> inside;
    for (const double fraction : {0.2, 0.5, 0.8}) {
      const double position = to_valid_position(std::lerp(interval.low, interval.high, fraction));
      if (low + tolerance < position && position < high - tolerance) inside.insert(position);
    }
    return std::min(2, static_cast<int>(inside.size()));
  }

 private:
  const CrossingSearch& search_;
};

/// Appends `count` trials that are divided evenly among `choices`.
inline void append_evenly(const std::vector<double>& choices, Index count,
                          std::vector<double>& positions) {
  for (Index i = 0; i < count && !choices.empty(); ++i)
    positions.push_back(choices[i * std::ssize(choices) / count]);
}

}  // namespace phaseline
