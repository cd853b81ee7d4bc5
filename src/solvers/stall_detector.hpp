#pragma once

#include <cmath>
#include <span>

#include "solvers/solver.hpp"

namespace phaseline {

/// Decides from its residuals whether a solve has stopped improving.
///
/// An iteration is stalled unless it lowers the least residual by 1%, or reports `is_improving`.
/// After each window of stalled iterations, the trend of their residuals decides: a constant
/// residual ends the solve at once, a fluctuating one after 5 windows, and one that falls steadily
/// after 50. The last two also wait until the stall is twice as long as the run before it.
///
/// One window ends the solve whatever the trend if solver.max_stalled_iterations sets it, or if
/// solver.max_iterations is at most the nominal count, which leaves no time for slow convergence.
class StallDetector {
 public:
  explicit StallDetector(const StoppingRule& rule);

  void add_iteration(const Progress& progress);
  /// `residuals` has one entry for each iteration, and `method_window` is `Iteration::patience()`.
  bool has_stalled(std::span<const double> residuals, Index method_window) const;
  /// The same for a solve that a default limit has ended, possibly within its first window.
  bool has_stalled_at_limit(std::span<const double> residuals, Index method_window) const;

  void keep_in(State& state) { state.keep(target_residual_, stalled_iterations_); }

 private:
  Index get_window(Index method_window) const;

  const StoppingRule& rule_;
  bool has_short_budget_;
  double target_residual_ = HUGE_VAL;
  Index stalled_iterations_ = 0;
};

}  // namespace phaseline
