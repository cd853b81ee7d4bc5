#pragma once

#include <span>
#include <vector>

#include "core/communicator.hpp"

namespace phaseline {

/// Points stored so that the distances from one other point to a block of them come out together.
class PointBlocks {
 public:
  static constexpr Index block_size = 32;
  using Squares = std::array<double, block_size>;

  explicit PointBlocks(Index dimension) : dimension_(dimension) {}

  void add(const double* point);
  Index size() const { return size_; }
  Index blocks() const { return (size_ + block_size - 1) / block_size; }
  Index dimension() const { return dimension_; }
  /// Squared distances; infinite past the last point. Returns the least.
  double squares(Index block, const double* point, Squares& out) const;

 private:
  Index dimension_;
  Index size_ = 0;
  std::vector<double> coordinates_;
};

/// The first steps of a farthest-point traversal (Gonzalez, 1985).
struct Net {
  PointBlocks centres;
  /// The first j + 1 centres cover the sample at radii[j], and the first j + 2 are that far apart.
  std::vector<double> radii = {};

  /// The fewest centres that cover the sample at `radius`, or all of them if those do not. They
  /// lie pairwise further apart than that.
  Index size_at(double radius) const;
  /// The slope of ln K against ln(1/radius), over the last four doublings of K. NaN if K is small.
  double dimension() const;
  /// How many of these points lie further than `radius` from the first `count` centres.
  Index uncovered(std::span<const double> points, Index count, double radius) const;
};

/// Traverses the ranks' points, from the first, until they are covered at `radius` or it has
/// `most_centres`. The net does not depend on how the points are split. Collective.
Net farthest_point_net(const Communicator& group, std::span<const double> points, Index dimension,
                       double radius, Index most_centres);

}  // namespace phaseline
