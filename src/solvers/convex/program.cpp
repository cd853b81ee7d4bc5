#include "solvers/convex/program.hpp"

#include <cmath>

namespace phaseline {
namespace {

template <class V>
void project_on_ball(NumberOf<V> radius, V& v) {
  if (const auto length = norm(v); length > radius) scale(radius / length, v);
}

template <class V>
void shorten(NumberOf<V> amount, V& v) {
  if (value_of(amount) == 0) return;
  const auto length = norm(v);
  scale(length > amount ? 1 - amount / length : 0, v);
}

}  // namespace

template <class V>
void ProgramOn<V>::residual(const V& x, V& r) const {
  apply(data.A, x, r);
  aypx(-1, data.y, r);
}

template <class V>
void ProgramOn<V>::prox_penalty(Number step, V& x) const {
  if (form == Form::constrained_lasso) {
    penalty.project(parameter, x);
  } else {
    penalty.shrink(form == Form::bpdn ? step : step * parameter, x);
  }
}

template <class V>
void ProgramOn<V>::prox_misfit(Number step, V& r) const {
  if (form == Form::bpdn) return project_on_ball(parameter, r);
  if (form == Form::square_root_lasso) return shorten(step, r);
  scale(1 / (1 + step), r);
}

template <class V>
void ProgramOn<V>::prox_dual(Number step, V& v) const {
  if (form == Form::bpdn) return shorten(step * parameter, v);
  if (form == Form::square_root_lasso) return project_on_ball(1, v);
  scale(1 / (1 + step), v);
}

template <class V>
double ProgramOn<V>::gap(double penalty_of_x, const Vector& r, const Vector& v,
                         double reach) const {
  const double given = value_of(parameter);
  const double size = value_of(y_norm);
  if (size == 0) return 0;
  const double misfit = norm(r);
  const double length = norm(v);
  const double gain = dot(v, value_of(data.y));
  const auto relative = [](double primal, double dual) {
    return primal > 0 ? std::max(std::abs(1 - dual / primal), 1e-16) : 0;
  };
  const double fit = reach > given ? given / reach : 1;
  switch (form) {
    case Form::lasso:
      return relative(misfit * misfit / 2 + given * penalty_of_x,
                      fit * gain - fit * fit * length * length / 2);
    case Form::constrained_lasso:
      // If the ball holds an exact fit, the optimum is zero, and no gap is small beside that.
      return std::min(relative(misfit * misfit / 2, gain - length * length / 2 - given * reach),
                      std::max(misfit / size, 1e-16));
    case Form::square_root_lasso:
      return relative(misfit + given * penalty_of_x, gain * std::min(fit, 1 / length));
    case Form::bpdn:
      break;
  }
  return std::max(relative(penalty_of_x, reach > 0 ? (gain - given * length) / reach : 0),
                  (misfit - given) / size);
}

template <class V>
double ProgramOn<V>::measure_optimality(double penalty_of_x, const Vector& r, const Vector& v,
                                        const Vector& correlations, double dual_norm) const {
  const double duality_gap = gap(penalty_of_x, r, v, dual_norm);
  if (!unpenalized || value_of(y_norm) == 0) return duality_gap;
  const double residual = std::max(duality_gap, unpenalized->dual(correlations) / norm_or_one(v));
  if (penalty_of_x > 0) return residual;
  // With no penalty, x is optimal if it meets the constraint or fits y, and then v vanishes.
  const double allowed = form == Form::bpdn ? value_of(parameter) : 0;
  return std::min(residual, std::max((norm(r) - allowed) / value_of(y_norm), 1e-16));
}

template <class V>
NumberOf<V> ProgramOn<V>::dual_size(double operator_norm) const {
  const double per_threshold = std::sqrt(data.y.space().reals()) / operator_norm;
  if (form == Form::bpdn) return per_threshold;
  if (form == Form::constrained_lasso) return 0.1 * y_norm;
  return std::min<Number>(form == Form::lasso ? y_norm : 1, parameter * per_threshold);
}

template struct ProgramOn<Vector>;
template struct ProgramOn<TracedVector>;

Program make_basis_pursuit(const Observation& observation, Coefficients coefficients) {
  return {{observation.A, observation.y},
          Form::bpdn,
          L1Norm(observation.A.domain(), coefficients, 1, {}),
          0,
          norm(observation.y)};
}

}  // namespace phaseline
