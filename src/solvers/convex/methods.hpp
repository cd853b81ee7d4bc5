#pragma once

#include "solvers/convex/program.hpp"
#include "solvers/solver.hpp"

// The iterations that more than one convex solver starts.
namespace phaseline {

struct GradientOptions {
  bool accelerates = true;
  bool backtracks = true;
  bool restarts = true;
  /// Whether lambda comes down in stages. Without, a tiny one takes about 1/lambda steps.
  bool continues = true;
};

/// For the two programs with a squared misfit. `curvature` is |A|^2, or a guess if it backtracks.
template <class V>
std::unique_ptr<Iteration> start_proximal_gradient(ProgramOn<V> program, double curvature,
                                                   GradientOptions options);

template <class V>
std::unique_ptr<Iteration> start_primal_dual(ProgramOn<V> program, double operator_norm,
                                             bool restarts);

/// These two are for lasso and bpdn on plain columns, without blocks. The working set turns to the
/// exact method once it has spent `budget` nanoseconds of the cost model.
std::unique_ptr<Iteration> start_working_set(Program program, double tolerance, double budget);
std::unique_ptr<Iteration> start_exact_path(Program program, double tolerance);

/// First-order methods are not monotone in the gap, and can creep for a long time.
inline constexpr Index first_order_patience = 3000;

}  // namespace phaseline
