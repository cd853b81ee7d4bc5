#pragma once

#include <optional>

#include "problems/observation.hpp"
#include "solvers/convex/l1_norm.hpp"

namespace phaseline {

enum class Form : std::uint8_t { lasso, constrained_lasso, square_root_lasso, bpdn };

/// The least g(x) + f(y - A x), for one observation. At the optimum, a dual vector v is a
/// subgradient of f, and A'v one of g. All collective.
///   form                g                f(r)                parameter
///   lasso               lambda |x|_1     |r|^2 / 2           lambda
///   constrained_lasso   |x|_1 <= radius  |r|^2 / 2           radius
///   square_root_lasso   lambda |x|_1     |r|                 lambda
///   bpdn                |x|_1            |r| <= epsilon      epsilon
template <class V>
struct ProgramOn {
  using Number = NumberOf<V>;

  struct {
    const Operator& A;
    const V& y;
  } data;
  Form form;
  L1Norm penalty;
  Number parameter;
  Number y_norm;
  /// Set if some weights are zero. Its weights are the column norms there, and zero elsewhere.
  std::optional<L1Norm> unpenalized = std::nullopt;

  bool is_equality() const { return form == Form::bpdn && value_of(parameter) == 0; }
  /// Whether `gap` bounds the error of the objective, with no allowance relative to |y|.
  bool has_rigorous_gap() const {
    return (form == Form::lasso || form == Form::square_root_lasso) && !unpenalized;
  }
  /// Returns the program with another A and y. It keeps `parameter`.
  ProgramOn with_data(const Operator& A, const V& y) const {
    return {{A, y}, form, penalty, parameter, norm(y), unpenalized};
  }

  V zero_x() const { return zero_like(data.y, data.A.domain()); }
  V zero_y() const { return zero_like(data.y, data.A.range()); }
  /// r = y - A x
  void residual(const V& x, V& r) const;

  void prox_penalty(Number step, V& x) const;
  void prox_misfit(Number step, V& r) const;
  /// That of f's conjugate.
  void prox_dual(Number step, V& v) const;

  /// The relative duality gap of x and of v, scaled to be feasible, or x's relative excess over its
  /// constraint if that is larger. `r` is y - A x, and `reach` the dual norm of A'v.
  double gap(double penalty_of_x, const Vector& r, const Vector& v, double reach) const;
  /// Returns `gap`, raised to the violation of a_j'v = 0 by any entry j of weight zero.
  /// `correlations` is A'v.
  double measure_optimality(double penalty_of_x, const Vector& r, const Vector& v,
                            const Vector& correlations, double dual_norm) const;
  /// Roughly |v| at the optimum, for an operator of this norm.
  Number dual_size(double operator_norm) const;
};

using Program = ProgramOn<Vector>;

/// Returns min |x|_1 subject to A x = y.
Program make_basis_pursuit(const Observation& observation, Coefficients coefficients);

}  // namespace phaseline
