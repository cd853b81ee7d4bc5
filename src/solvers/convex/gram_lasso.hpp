#pragma once

#include <vector>

#include "operators/column_screen.hpp"

namespace phaseline {

/// The LASSO on a growing set of columns, by coordinate descent on the Gram matrix of their rounded
/// copies. That only predicts how an exact gradient changes, so each solve gains a few digits and
/// none are lost.
class GramLasso {
 public:
  GramLasso(const ColumnScreen& screen, bool nonnegative)
      : screen_(screen), nonnegative_(nonnegative) {}

  void add(std::span<const Index> columns);
  const std::vector<Index>& columns() const { return columns_; }

  /// Moves x, whose correlations A'r are `gradient`, until the optimality conditions hold to
  /// `accuracy` times the thresholds, or its work reaches `budget`.
  void solve(Eigen::VectorXd& x, const Eigen::VectorXd& gradient, const Eigen::VectorXd& thresholds,
             double accuracy, double budget);
  /// So far, in nanoseconds of the cost model.
  double work() const { return work_; }

 private:
  /// In units of the normalised columns.
  struct State {
    Eigen::VectorXd x;
    Eigen::VectorXf lost;  // the Gram matrix times the way from the start
  };

  /// Returns the largest move, relative to its threshold.
  double sweep(State& state, const Eigen::VectorXd& gradient, const Eigen::VectorXd& thresholds);

  const ColumnScreen& screen_;
  bool nonnegative_;
  std::vector<Index> columns_;
  Eigen::VectorXd lengths_;
  Eigen::MatrixXf gram_;
  double work_ = 0;
};

}  // namespace phaseline
