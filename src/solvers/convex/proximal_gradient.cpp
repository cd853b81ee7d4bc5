// ISTA and FISTA (Beck and Teboulle, 2009), with the gradient restart of O'Donoghue and Candes
// (2015). The misfit is quadratic, so the residual and gradient at the extrapolated point are
// combinations of those at the iterates, and the duality gap costs no further product.
#include <utility>

#include "core/dense.hpp"
#include "solvers/convex/convex_solver.hpp"
#include "solvers/convex/methods.hpp"

namespace phaseline {
namespace {

/// Whether the step from z to x turned back on the way from `previous`.
bool turned_back(const Vector& z, const Vector& x, const Vector& previous) {
  const auto to = view(x.local());
  return x.space().group.sum((view(z.local()) - to).dot(to - view(previous.local()))) > 0;
}

template <class V>
class ProximalGradient : public Iteration {
 public:
  ProximalGradient(ProgramOn<V> program, double curvature, GradientOptions options)
      : program_(std::move(program)), curvature_(curvature), options_(options) {
    copy(program_.data.y, now_.r);
    adjoint(A_, now_.r, now_.descent);
    if (!options.continues || program_.form != Form::lasso) return;
    stage_.parameter = HUGE_VAL;
    lower_lambda();
  }

  Progress step() override {
    if (!objective_) {
      objective_ =
          compute_objective(norm(value_of(now_.r)), program_.penalty.value(value_of(now_.x)));
    }
    const double t_next = 0.5 + std::sqrt(0.25 + t_ * t_);
    const double beta = options_.accelerates ? (t_ - 1) / t_next : 0;
    t_ = t_next;
    Point& z = other_;
    combine(1 + beta, now_.x, -beta, z.x, z.x);
    combine(1 + beta, now_.r, -beta, z.r, z.r);
    combine(1 + beta, now_.descent, -beta, z.descent, z.descent);

    // On a sparse support the curvature is far below |A|^2, so the step may also grow.
    if (options_.backtracks) curvature_ *= 0.95;
    while (!descend_from(z)) curvature_ *= 2;

    if (options_.restarts && beta > 0 && turned_back(value_of(z.x), value_of(x_), value_of(now_.x)))
      t_ = 1;

    std::swap(z.x, x_);
    std::swap(z.r, r_);
    adjoint(A_, z.r, z.descent);
    std::swap(now_, other_);
    const double reach = program_.penalty.dual(value_of(now_.descent));
    if (stage_.parameter > program_.parameter && reach <= 1.2 * value_of(stage_.parameter))
      lower_lambda();
    const Vector& r = value_of(now_.r);
    const double penalty = program_.penalty.value(value_of(now_.x));
    gap_ = program_.measure_optimality(penalty, r, r, value_of(now_.descent), reach);
    const double misfit = norm(r);
    const double earlier_objective = *std::exchange(objective_, compute_objective(misfit, penalty));
    const double rounding = 1e-13 * (*objective_ + misfit * value_of(program_.y_norm));
    return {.residual = gap_, .is_improving = *objective_ < earlier_objective - rounding};
  }

  Listing listing() override {
    if constexpr (std::is_same_v<V, Vector>)
      return [this](State& state) {
        for (Point* point : {&now_, &other_}) state.keep(point->x, point->r, point->descent);
        state.keep(stage_.parameter, curvature_, t_, gap_);
      };
    return {};
  }

  Vector estimate() override { return value_of(now_.x).clone(); }
  void amend(Solution& solution) override { solution.traced = if_traced(now_.x); }

  /// A wide gap can stay as it is while the objective falls, so only rounding stalls this.
  Index patience() const override {
    return gap_ < 1e-5 ? first_order_patience : Iteration::patience();
  }

 private:
  struct Point {
    V x;
    V r;        // y - A x
    V descent;  // A'r
  };

  double compute_objective(double misfit, double penalty) const {
    const double lambda = program_.form == Form::lasso ? value_of(program_.parameter) : 0;
    return misfit * misfit / 2 + lambda * penalty;
  }

  void lower_lambda() {
    stage_.parameter = std::max(
        program_.parameter, std::min(0.3 * program_.penalty.dual(now_.descent), stage_.parameter));
  }

  /// Returns whether the curvature held along the step.
  bool descend_from(const Point& z) {
    combine(1, z.x, 1 / curvature_, z.descent, x_);
    stage_.prox_penalty(1 / curvature_, x_);
    program_.residual(x_, r_);
    if (!options_.backtracks) return true;
    const double moved = distance(value_of(x_), value_of(z.x));
    if (moved == 0) curvature_ /= 0.95;  // at a fixed point nothing would stop the growth
    return !(distance(value_of(r_), value_of(z.r)) >
             std::sqrt(curvature_) * moved + 1e-14 * value_of(program_.y_norm)) ||
           moved == 0;
  }

  Point zero() const { return {program_.zero_x(), program_.zero_y(), program_.zero_x()}; }

  ProgramOn<V> program_;
  ProgramOn<V> stage_ = program_;
  const Operator& A_ = program_.data.A;
  double curvature_;
  GradientOptions options_;
  Point now_ = zero();
  /// The iterate before, and within a step the extrapolated point.
  Point other_ = zero();
  V x_ = program_.zero_x();
  V r_ = program_.zero_y();
  double t_ = 1;
  double gap_ = 1;
  /// At `now_`. It is recomputed after a saved state is loaded.
  std::optional<double> objective_;
};

class GradientSolver : public ConvexSolver {
 public:
  explicit GradientSolver(const Settings& settings)
      : ConvexSolver(settings),
        options_{settings.text("solver.name") == "fista", settings.flag("solver.backtracking"),
                 settings.is_on("solver.restart"), settings.flag("solver.continuation")} {}

  std::unique_ptr<Iteration> start(const Observation& observation) const override {
    return start_first_order(observation, [&](const auto& program) {
      const double curvature = options_.backtracks ? 2 * size().A.column_energy
                                                   : std::pow(operator_norm(program.data.A), 2);
      return start_proximal_gradient(program, curvature, options_);
    });
  }

 private:
  GradientOptions options_;
};

Component<Solver> gradient_solver(std::string name, std::string summary, std::vector<Key> own) {
  own.push_back(Key::flag("backtracking", "true", "Adapts the step, which is otherwise 1/|A|^2."));
  own.push_back(
      Key::flag("continuation", "false", "Lowers lambda in stages, which a small one needs."));
  return ConvexSolver::component({std::move(name), std::move(summary),
                                  ConvexSolver::keys({"lasso", "constrained_lasso"}, own)},
                                 construct<GradientSolver>);
}

}  // namespace

template <class V>
std::unique_ptr<Iteration> start_proximal_gradient(ProgramOn<V> program, double curvature,
                                                   GradientOptions options) {
  return std::make_unique<ProximalGradient<V>>(std::move(program), curvature, options);
}

template std::unique_ptr<Iteration> start_proximal_gradient(Program, double, GradientOptions);
template std::unique_ptr<Iteration> start_proximal_gradient(ProgramOn<TracedVector>, double,
                                                            GradientOptions);

Component<Solver> ista_solver() {
  return gradient_solver("ista", "Proximal gradient descent.", {});
}

Component<Solver> fista_solver() {
  return gradient_solver(
      "fista", "Accelerated proximal gradient descent.",
      {Key::flag("restart", "true", "Drops the momentum when it points uphill.")});
}

}  // namespace phaseline
