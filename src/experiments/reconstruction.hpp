#pragma once

#include "problems/measurement.hpp"
#include "problems/operator_source.hpp"
#include "solvers/solver.hpp"

namespace phaseline {

/// Solves for a user's own measurements, whose signal is unknown.
class Reconstruction {
 public:
  struct Outcome {
    Solution solution;
    double seconds;
    /// |link(A x) - y| / |y|
    double misfit;
  };

  explicit Reconstruction(const Settings& settings)
      : settings_(settings), operators_(settings), solver_(solvers().make(settings)) {}

  const Solver& solver() const { return *solver_; }
  /// Collective, with the same group every time.
  Outcome of_row(const Communicator& group, Index row);

 private:
  Vector read_data(const Operator& A, Index row) const;

  Settings settings_;
  OperatorSource operators_;
  std::unique_ptr<Link> link_ = links().make(settings_);
  std::unique_ptr<Solver> solver_;
};

}  // namespace phaseline
