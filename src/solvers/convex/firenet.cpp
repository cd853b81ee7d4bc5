#include <numbers>

#include "solvers/convex/convex_solver.hpp"
#include "solvers/convex/saddle_point.hpp"
#include "solvers/l1/shrinkage.hpp"

namespace phaseline {

// FIRENET (Colbrook, Antun and Hansen, 2022): averaged primal-dual steps on the square-root LASSO,
// restarted with x and y divided by an ever smaller scale.

namespace {

struct RestartPlan {
  Index restarts;
  Index inner;
  double floor;
};

template <class V>
class FirenetIteration : public Iteration {
 public:
  FirenetIteration(ProgramOn<V> program, double operator_norm, RestartPlan plan)
      : y_(program.data.y),
        y_norm_(program.y_norm),
        scaled_y_(program.zero_y()),
        program_{{program.data.A, scaled_y_},
                 program.form,
                 std::move(program.penalty),
                 program.parameter,
                 0},
        norm_(operator_norm),
        plan_(plan) {}

  Progress step() override {
    if (value_of(y_norm_) == 0) return {0};
    if (steps_ == 0 || steps_ == plan_.inner) restart();
    point_.primal_step(program_, 1 / norm_, point_);
    const double share = 1 / static_cast<double>(++steps_);
    combine(1 - share, mean_, share, point_.x, mean_);
    if (steps_ < plan_.inner) point_.dual_step(program_, 1 / norm_, point_);
    return {.residual = std::max(value_of(accuracy_) / value_of(y_norm_), 1e-300),
            .finished = steps_ == plan_.inner && rounds_ >= plan_.restarts};
  }

  Listing listing() override {
    if constexpr (std::is_same_v<V, Vector>)
      return [this](State& state) {
        state.keep(scaled_y_, accuracy_, scale_, point_, mean_, rounds_, steps_);
      };
    return {};
  }

  Vector estimate() override {
    Vector x(mean_.space());
    combine(value_of(scale_), value_of(mean_), 0, x, x);
    return x;
  }

  void amend(Solution& solution) override {
    solution.traced = if_traced(mean_);
    if (solution.traced) scale(scale_, *solution.traced);
  }

 private:
  void restart() {
    const Number earlier = scale_;
    if (plan_.restarts > 0) {
      accuracy_ = (plan_.floor * y_norm_ + accuracy_) / std::numbers::e;
      scale_ = static_cast<double>(plan_.inner) / (2 * norm_) * accuracy_;
    }
    combine(1 / scale_, y_, 0, y_, scaled_y_);
    steps_ = 0;
    if (rounds_++ == 0) return copy(scaled_y_, point_.r);
    combine(earlier / scale_, mean_, 0, mean_, point_.x);
    program_.residual(point_.x, point_.r);
    for (V* dual : {&point_.v, &point_.correlations}) scale(0, *dual);
  }

  using Number = NumberOf<V>;
  const V& y_;
  Number y_norm_;
  V scaled_y_;
  ProgramOn<V> program_;
  double norm_;
  RestartPlan plan_;
  Number accuracy_ = y_norm_;
  Number scale_ = y_norm_ / norm_;
  SaddlePoint<V> point_{program_};
  V mean_ = program_.zero_x();
  Index rounds_ = 0;
  Index steps_ = 0;
};

class Firenet : public ConvexSolver {
 public:
  explicit Firenet(const Settings& settings)
      : ConvexSolver(settings, Form::square_root_lasso),
        plan_{settings.integer("solver.restarts"), settings.integer("solver.inner"),
              settings.real("solver.floor")} {}

  Demand demand() const override {
    const auto steps = static_cast<double>(std::max<Index>(plan_.restarts, 1) * plan_.inner);
    return {.bytes = size().vectors(6, 3),
            .cost = steps * (2 * size().A.product_cost + size().vectors(0.3, 0.3) + 5e3)};
  }

  std::unique_ptr<Iteration> start(const Observation& observation) const override {
    return start_differentiably(observation, [&]<class V>(ProgramOn<V> program) {
      return std::make_unique<FirenetIteration<V>>(std::move(program), operator_norm(observation.A),
                                                   plan_);
    });
  }

 private:
  RestartPlan plan_;
};

}  // namespace

Component<Solver> firenet_solver() {
  return ConvexSolver::component(
      {"firenet",
       "A fixed number of restarted primal-dual steps on min |A x - y| + lambda |w x|_1.",
       {Key::integer(
            "restarts", "5", {0, 1e6},
            "Rounds, each at 1/e of the scale before. With 0, one round at the scale of y."),
        Key::integer("inner", "5", {1, 1e9}, "The steps of a round, whose mean is its answer."),
        Key::real("lambda", "2.5e-4", {0, 1e100, true}, "The weight of the l1 norm."),
        Key::real("floor", "1e-9", {1e-100, 1e3},
                  "The authors' delta over |y|: the accuracy at which the scale levels off."),
        level_weights_key("true"), nonnegative_key()}},
      construct<Firenet>);
}

}  // namespace phaseline
