// ADMM in graph form (Parikh and Boyd, 2014), written as Douglas-Rachford splitting: proximal steps
// on x and on r, then a projection onto A x + r = y, which solves with A A' + shift I.
#include <bit>
#include <utility>

#include "operators/gram_solver.hpp"
#include "solvers/convex/convex_solver.hpp"
#include "solvers/convex/methods.hpp"

namespace phaseline {
namespace {

class AdmmIteration : public Iteration {
 public:
  /// `gain` is the root mean square of A's singular values.
  AdmmIteration(Program program, bool orthonormal_rows, double gain)
      : program_(std::move(program)),
        shift_(0.1 * gain * gain),
        gram_(GramSolver::of_rows(A_, orthonormal_rows, shift_)) {
    if (const double step = program_.y_norm / gain / program_.dual_size(gain);
        std::isnormal(step)) {
      step_ = first_step_ = 0.3 * step / gain;
    }
  }

  Progress step() override {
    copy(x_state_, x_);
    program_.prox_penalty(step_, x_);
    copy(r_state_, r_);
    program_.prox_misfit(shift_ * step_, r_);
    ++steps_;
    if (steps_ >= 8 && std::has_single_bit(steps_)) rebalance();

    combine(2, x_, -1, x_state_, x_work_);
    A_.apply(x_work_, r_work_);
    combine(1, program_.data.y, -1, r_work_, r_work_);
    axpy(-2, r_, r_work_);
    axpy(1, r_state_, r_work_);
    gram_.solve(r_work_, w_, 0.05);
    A_.adjoint(w_, x_work_);

    constexpr double relaxation = 1.6;
    combine(1 - relaxation, x_state_, relaxation, x_, x_state_);
    axpy(relaxation, x_work_, x_state_);
    combine(1 - relaxation, r_state_, relaxation, r_, r_state_);
    axpy(relaxation * shift_, w_, r_state_);

    program_.residual(x_, r_work_);
    combine(1 / step_, w_, 0, w_, v_);
    scale(1 / step_, x_work_);
    return {program_.measure_optimality(program_.penalty.value(x_), r_work_, v_, x_work_,
                                        program_.penalty.dual(x_work_))};
  }

  Listing listing() override {
    return [this](State& state) {
      state.keep(step_, steps_, x_state_, x_, earlier_x_, earlier_dual_, r_state_, w_);
    };
  }

  Vector estimate() override { return x_.clone(); }
  Index patience() const override { return first_order_patience; }

 private:
  /// The state is the primal point plus the step times a dual one. Balance how far the two have
  /// moved, ever more rarely, so that convergence holds.
  void rebalance() {
    combine(1 / step_, x_state_, -1 / step_, x_, x_work_);
    const double balance = distance(x_, earlier_x_) / distance(x_work_, earlier_dual_);
    copy(x_, earlier_x_);
    copy(x_work_, earlier_dual_);
    if (!std::isnormal(balance)) return;
    const double next = std::clamp(step_ * std::clamp(std::sqrt(balance / step_), 0.1, 10.0),
                                   1e-5 * first_step_, 1e4 * first_step_);
    const double factor = next / std::exchange(step_, next);
    combine(1 - factor, x_, factor, x_state_, x_state_);
    combine(1 - factor, r_, factor, r_state_, r_state_);
    scale(factor, w_);
  }

  Program program_;
  const Operator& A_ = program_.data.A;
  double shift_;
  GramSolver gram_;
  double step_ = 1;
  double first_step_ = 1;
  std::uint64_t steps_ = 0;
  Vector x_state_{A_.domain()};
  Vector x_{A_.domain()};
  Vector x_work_{A_.domain()};
  Vector earlier_x_{A_.domain()};
  Vector earlier_dual_{A_.domain()};
  Vector r_state_{A_.range()};
  Vector r_{A_.range()};
  Vector r_work_{A_.range()};
  Vector w_{A_.range()};  // the projection's multiplier
  Vector v_{A_.range()};
};

class Admm : public ConvexSolver {
 public:
  explicit Admm(const Settings& settings) : ConvexSolver(settings) {}

  Demand demand() const override {
    Demand demand = ConvexSolver::demand();
    demand.cost *= size().A.orthonormal_rows ? 1 : 4;
    return demand;
  }

  std::unique_ptr<Iteration> start(const Observation& observation) const override {
    const double gain = std::sqrt(size().A.column_energy * size().N / std::min(size().m, size().N));
    return start_with_fallback(observation, [&](const Program& program) {
      return start_preconditioned(program, size().A, [&](const Program& scaled) {
        return std::make_unique<AdmmIteration>(scaled, size().A.orthonormal_rows, gain);
      });
    });
  }
};

}  // namespace

Component<Solver> admm_solver() {
  return ConvexSolver::component(
      {"admm", "The alternating direction method of multipliers, with its linear systems on KSP.",
       ConvexSolver::keys(
           {"lasso", "constrained_lasso", "square_root_lasso", "bpdn", "basis_pursuit"})},
      construct<Admm>);
}

}  // namespace phaseline
