#pragma once

#include <cstdint>
#include <vector>

#include "core/vector.hpp"

namespace phaseline {

/// A choice of rows, in ascending order. Each rank finds its own with no gather.
class RowSample {
 public:
  /// Chooses `count` entries of `all` uniformly. Collective.
  RowSample(const Space& all, Index count, const Stream& random);
  /// From a flag for each of this rank's. Collective.
  RowSample(const Space& all, const std::vector<bool>& chosen);

  const Space& space() const { return space_; }
  const std::vector<std::uint32_t>& rows() const { return rows_; }

  /// Copies the chosen ones among `values`, which are the rows `window`, to their places in y.
  /// Windows come in order, and `cursor`, from 0, keeps the place.
  void gather(Range window, const double* values, double scale, std::span<double> y,
              Index& cursor) const;
  /// The adjoint.
  void scatter(std::span<const double> y, double scale, Range window, double* values,
               Index& cursor) const;

 private:
  Range chosen_in(Range window, Index& cursor) const;

  std::vector<std::uint32_t> rows_;
  Space space_;
};

}  // namespace phaseline
