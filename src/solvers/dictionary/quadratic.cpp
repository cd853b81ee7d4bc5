// Beck and Teboulle (2009), with the gradient restart of O'Donoghue and Candes (2015).
#include "solvers/dictionary/quadratic.hpp"

#include <array>
#include <cmath>

namespace phaseline {
namespace {

struct GramPoint {
  Vector x;
  Vector Gx;
};

struct Move {
  /// The Rayleigh quotient of the step; zero if that is lost in rounding.
  double curvature;
  bool turns_back;
};

Move move_between(const GramPoint& from, const GramPoint& to, const Vector& before) {
  const double* z = from.x.local().data();
  const double* Gz = from.Gx.local().data();
  const double* x = to.x.local().data();
  const double* Gx = to.Gx.local().data();
  const std::span previous = before.local();
  double moved = 0;
  double bent = 0;
  double onward = 0;
  double size = 0;
#pragma omp simd reduction(+ : moved, bent, onward, size)
  for (std::size_t i = 0; i < previous.size(); ++i) {
    const double step = x[i] - z[i];
    moved += step * step;
    bent += step * (Gx[i] - Gz[i]);
    onward += step * (x[i] - previous[i]);
    size += x[i] * x[i];
  }
  std::array sums{moved, bent, onward, size};
  before.space().group.sum(sums);
  return {sums[0] > 1e-28 * sums[3] ? sums[1] / sums[0] : 0, sums[2] < 0};
}

}  // namespace

void minimise(const Quadratic& problem, Index most_steps, double& curvature, Vector& x) {
  const Space space = x.space();
  Vector Gx(space);
  problem.gram(x, Gx);
  if (problem.is_solved(x, Gx) || most_steps == 0) return;
  // The iterate before, and within a step the extrapolated point.
  GramPoint z{x.clone(), Gx.clone()};
  GramPoint next{Vector(space), Vector(space)};
  double t = 1;
  for (Index step = 1;; ++step) {
    const double t_next = 0.5 + std::sqrt(0.25 + t * t);
    const double beta = (t - 1) / t_next;
    combine(1 + beta, x, -beta, z.x, z.x);
    combine(1 + beta, Gx, -beta, z.Gx, z.Gx);
    Move move{};
    for (;; curvature = 1.5 * move.curvature) {
      const std::span target = next.x.local();
      const double* from = z.x.local().data();
      const double* b = problem.b.local().data();
      const double* Gz = z.Gx.local().data();
      const double length = 1 / curvature;
#pragma omp simd
      for (std::size_t i = 0; i < target.size(); ++i) target[i] = from[i] + length * (b[i] - Gz[i]);
      problem.prox(length, next.x);
      problem.gram(next.x, next.Gx);
      move = move_between(z, next, x);
      if (!(move.curvature > 1.001 * curvature)) break;
    }
    // G has a unit diagonal, so its norm is at least 1.
    curvature = std::max(1.0, 0.95 * curvature);
    t = move.turns_back ? 1 : t_next;
    std::swap(z, next);
    std::swap(x, z.x);
    std::swap(Gx, z.Gx);
    if (problem.is_solved(x, Gx) || step == most_steps) return;
  }
}

}  // namespace phaseline
