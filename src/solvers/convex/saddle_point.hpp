#pragma once

#include "core/bookmark.hpp"
#include "solvers/convex/program.hpp"

namespace phaseline {

/// An iterate of Chambolle and Pock (2011), whose step is
///   x+ = prox_g(x + tau A'v),   v+ = prox_f*(v + sigma (y - A (2 x+ - x))).
template <class V>
struct SaddlePoint {
  using Number = NumberOf<V>;

  V x;
  V r;  // y - A x
  V v;
  V correlations;  // A'v

  explicit SaddlePoint(const ProgramOn<V>& program)
      : x(program.zero_x()),
        r(program.zero_y()),
        v(program.zero_y()),
        correlations(program.zero_x()) {
    copy(program.data.y, r);
  }

  // The two halves of a step. It can start from this point itself.
  void primal_step(const ProgramOn<V>& program, Number tau, const SaddlePoint& from) {
    combine(1, from.x, tau, from.correlations, x);
    program.prox_penalty(tau, x);
  }
  void dual_step(const ProgramOn<V>& program, Number sigma, const SaddlePoint& from) {
    combine(1, from.v, 0 - sigma, from.r, v);
    program.residual(x, r);
    axpy(2 * sigma, r, v);
    program.prox_dual(sigma, v);
    adjoint(program.data.A, v, correlations);
  }

  void keep_in(State& state)
    requires std::is_same_v<V, Vector>
  {
    state.keep(x, r, v, correlations);
  }

  void mix(double a, const SaddlePoint& first, double b, const SaddlePoint& second) {
    for (const auto part :
         {&SaddlePoint::x, &SaddlePoint::r, &SaddlePoint::v, &SaddlePoint::correlations})
      combine(a, first.*part, b, second.*part, this->*part);
  }
};

}  // namespace phaseline
