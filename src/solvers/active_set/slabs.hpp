#pragma once

#include <limits>

#include "core/dense.hpp"

namespace phaseline {

/// The constraints lower_j <= b_j'w <= upper_j on a point w.
struct Slabs {
  Eigen::VectorXd lower;
  Eigen::VectorXd upper;
  /// The size of each b_j, against which rounding errors are judged.
  Eigen::VectorXd scale;

  /// |offset_j + b_j'w| <= reach, or the upper half of that.
  static Slabs around(const Eigen::VectorXd& offset, double reach, bool one_sided,
                      Eigen::VectorXd scale) {
    const double floor = one_sided ? -std::numeric_limits<double>::infinity() : -reach;
    return {floor - offset.array(), reach - offset.array(), std::move(scale)};
  }
};

}  // namespace phaseline
