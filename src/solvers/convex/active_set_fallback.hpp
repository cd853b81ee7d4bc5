#pragma once

#include <functional>

#include "solvers/convex/program.hpp"
#include "solvers/solver.hpp"

namespace phaseline {

/// Starts a method on a program.
using ProgramMethod = std::function<std::unique_ptr<Iteration>(const Program&)>;

/// Makes a method end at the optimum of its program, or report that there is none. It equilibrates
/// the rows of an equality constraint, and solves by column generation if the method stalls, or
/// converges too slowly on a matrix that may be ill-conditioned.
class ActiveSetFallback {
 public:
  ActiveSetFallback(const ProblemSize& size, const StoppingRule& rule);

  /// For a nonconvex method under the constraints of `program`: the fallback only reports
  /// infeasibility, and never replaces the estimate. Collective.
  std::unique_ptr<Iteration> start_nonconvex(Program program, const ProgramMethod& method) const;
  /// Collective.
  std::unique_ptr<Iteration> start(Program program, const ProgramMethod& method) const;

  /// Returns `demand` with the memory that an ill-conditioned matrix takes.
  Demand add_demand(Demand demand) const;

 private:
  class FallbackIteration;

  OperatorTraits traits_;
  double tolerance_;
  double row_count_;
  /// The most columns that column generation can hold; 0 if it must not run.
  Index capacity_ = 0;
  /// The products after which a method that has not converged is too slow.
  double max_method_products_ = HUGE_VAL;
};

}  // namespace phaseline
