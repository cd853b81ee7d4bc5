#pragma once

#include <string>
#include <vector>

#include "core/settings.hpp"

namespace phaseline {

/// How atoms lie in a row-major image; a 1-D signal is one row. A position is the index of an
/// atom's first sample, so that an image is convolved as a line is, by a filter with gaps.
/// A dictionary holds its atoms one after another, each row-major.
struct AtomLayout {
  Index rows;
  Index columns;
  Index height;
  Index width;
  Index atoms;

  /// From problem.shape and the keys of this section.
  static AtomLayout of(const Settings& settings, const std::string& section);

  Index size() const { return rows * columns; }
  Index taps() const { return height * width; }
  /// From an atom's first sample to a tap.
  Index offset(Index tap) const { return tap / width * columns + tap % width; }
  Index span() const { return (height - 1) * columns + width; }
  /// How many there are at which an atom fits: N - n + 1 in one dimension.
  Index positions() const { return (rows - height + 1) * (columns - width + 1); }
  bool fits(Index position) const {
    return position >= 0 && position + span() <= size() && position % columns + width <= columns;
  }
  AtomLayout with_atoms(Index count) const { return {rows, columns, height, width, count}; }
  /// Of the dictionary, as it is stored.
  std::vector<Index> shape() const;

  /// Calls `visit` with each run of these positions at which an atom fits.
  void for_each_run(Range range, auto visit) const {
    for (Index row = range.first / columns; row + height <= rows && row * columns < range.end();
         ++row) {
      const Range run = overlap(range, {row * columns, columns - width + 1});
      if (run.count > 0) visit(run);
    }
  }

  bool operator==(const AtomLayout&) const = default;
};

}  // namespace phaseline
