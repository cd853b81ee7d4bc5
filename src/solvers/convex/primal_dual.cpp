// The primal-dual hybrid gradient method.
// With restarts it is reflected and anchored (Lu and Yang, 2024), and each restart rebalances tau
// against sigma by how far x and v have moved.
#include "solvers/convex/convex_solver.hpp"
#include "solvers/convex/methods.hpp"
#include "solvers/convex/saddle_point.hpp"
#include "solvers/l1/halpern_cycle.hpp"

namespace phaseline {
namespace {

template <class V>
class PrimalDual : public Iteration {
 public:
  PrimalDual(ProgramOn<V> program, double operator_norm, bool restarts)
      : program_(std::move(program)), norm_(operator_norm) {
    if (program_.y_norm > 0 && program_.dual_size(norm_) > 0)
      first_weight_ = weight_ = program_.dual_size(norm_) * norm_ / program_.y_norm;
    if (restarts) cycle_.emplace(Cycle{Point(program_), Point(program_), {}});
  }

  Progress step() override {
    const Point& from = cycle_ ? cycle_->start : point_;
    point_.primal_step(program_, 1 / (norm_ * weight_), from);
    point_.dual_step(program_, weight_ / norm_, from);
    if (cycle_) advance_cycle();
    const Vector& correlations = value_of(point_.correlations);
    return {program_.measure_optimality(program_.penalty.value(value_of(point_.x)),
                                        value_of(point_.r), value_of(point_.v), correlations,
                                        program_.penalty.dual(correlations))};
  }

  Listing listing() override {
    if constexpr (std::is_same_v<V, Vector>)
      return [this](State& state) {
        state.keep(point_, weight_);
        if (cycle_) state.keep(cycle_->start, cycle_->anchor, cycle_->rule);
      };
    return {};
  }

  Vector estimate() override { return value_of(point_.x).clone(); }
  void amend(Solution& solution) override { solution.traced = if_traced(point_.x); }
  Index patience() const override { return first_order_patience; }

 private:
  using Number = NumberOf<V>;
  using Point = SaddlePoint<V>;
  struct Cycle {
    Point start;  // of the next step
    Point anchor;
    HalpernCycle rule;
  };

  void advance_cycle() {
    auto& [start, anchor, rule] = *cycle_;
    const double pull = rule.pull();
    rule.add(std::hypot(value_of(weight_) * distance(value_of(point_.x), value_of(start.x)),
                        distance(value_of(point_.v), value_of(start.v))));
    if (!rule.is_over()) {
      start.mix(pull - 1, start, 2 * (1 - pull), point_);
      start.mix(1, start, pull, anchor);
      return;
    }
    const Number balance = distance(point_.v, anchor.v) / distance(point_.x, anchor.x);
    if (std::isnormal(value_of(balance))) {
      weight_ = std::clamp<Number>(
          weight_ * std::clamp<Number>(square_root(balance / weight_), 0.1, 10.0),
          1e-4 * first_weight_, 1e6 * first_weight_);
    }
    start.mix(0, start, 1, point_);
    anchor.mix(0, anchor, 1, point_);
    rule.restart();
  }

  ProgramOn<V> program_;
  double norm_;
  /// sqrt(sigma / tau)
  Number weight_ = 1;
  Number first_weight_ = 1;
  Point point_{program_};
  std::optional<Cycle> cycle_;
};

class ChambollePock : public ConvexSolver {
 public:
  explicit ChambollePock(const Settings& settings)
      : ConvexSolver(settings), restarts_(settings.flag("solver.restart")) {}

  std::unique_ptr<Iteration> start(const Observation& observation) const override {
    return start_first_order(observation, [&](const auto& program) {
      return start_primal_dual(program, operator_norm(program.data.A), restarts_);
    });
  }

 private:
  bool restarts_;
};

}  // namespace

template <class V>
std::unique_ptr<Iteration> start_primal_dual(ProgramOn<V> program, double operator_norm,
                                             bool restarts) {
  return std::make_unique<PrimalDual<V>>(std::move(program), operator_norm, restarts);
}

template std::unique_ptr<Iteration> start_primal_dual(Program, double, bool);
template std::unique_ptr<Iteration> start_primal_dual(ProgramOn<TracedVector>, double, bool);

Component<Solver> chambolle_pock_solver() {
  return ConvexSolver::component(
      {"chambolle_pock", "The primal-dual hybrid gradient method.",
       ConvexSolver::keys(
           {"lasso", "constrained_lasso", "square_root_lasso", "bpdn", "basis_pursuit"},
           {Key::flag("restart", "true",
                      "Anchors, restarts and rebalances it; else it is the plain method.")})},
      construct<ChambollePock>);
}

}  // namespace phaseline
