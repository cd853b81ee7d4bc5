#pragma once

#include <optional>
#include <vector>

#include "solvers/active_set/slabs.hpp"

namespace phaseline {

/// Finds violated constraints. A pass over all of them, in single precision, makes a shortlist
/// that serves several steps. The pass allows for its rounding, so none is ever missed.
class Pricer {
 public:
  struct Violation {
    Index constraint;
    double side;  // 1 above the upper bound, -1 below the lower
    double excess;
  };

  Pricer(const ConstMatrixView& normals, Slabs slabs);

  const Slabs& slabs() const { return slabs_; }
  /// Active constraints are left out of the search.
  void set_active(Index constraint, bool active);
  /// One of the most violated constraints, or none if w is feasible.
  std::optional<Violation> next(const Eigen::VectorXd& w);

 private:
  struct Candidate {
    float distance;
    int constraint;
  };

  void price_all(const Eigen::VectorXd& w);
  std::optional<Violation> worst_of(Index count, const Eigen::VectorXd& w) const;
  double distance(const Violation& violation) const;

  ConstMatrixView normals_;
  Slabs slabs_;
  // The inactive constraints fill the first columns, so that one product prices them.
  Eigen::MatrixXf rounded_;
  std::vector<int> constraint_in_;
  std::vector<int> column_of_;
  Index inactive_;
  Eigen::VectorXf rounded_point_;
  Eigen::VectorXf products_;

  std::vector<Candidate> candidates_;
  Index shortlist_ = 0;
  double worst_when_priced_ = 0;
};

}  // namespace phaseline
