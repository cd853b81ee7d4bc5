#pragma once

#include <functional>

#include "core/vector.hpp"

namespace phaseline {

/// The least x'Gx/2 - b'x + g(x), where G has a unit diagonal. Both factors are found in this form,
/// since its steps touch nothing as long as the signal.
struct Quadratic {
  const Vector& b;
  std::function<void(const Vector& x, Vector& Gx)> gram;
  /// That of `step` times g.
  std::function<void(double step, Vector& x)> prox;
  /// Is shown every iterate, the first and the last included.
  std::function<bool(const Vector& x, const Vector& Gx)> is_solved;
};

/// FISTA with backtracking and restarts, from x. `curvature` is a guess at |G|, which it improves.
/// Collective.
void minimise(const Quadratic& problem, Index most_steps, double& curvature, Vector& x);

}  // namespace phaseline
