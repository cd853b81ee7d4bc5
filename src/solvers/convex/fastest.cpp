// The solvers that are named after a program, and choose their method by what A offers.
#include "solvers/convex/convex_solver.hpp"
#include "solvers/convex/methods.hpp"
#include "solvers/l1/pivoting.hpp"

namespace phaseline {
namespace {

class Fastest : public ConvexSolver {
 public:
  Fastest(const Settings& settings, Form form) : ConvexSolver(settings, form), form_(form) {
    if (is_plain_basis_pursuit() && !settings.is_on("solver.level_weights")) {
      noiseless_ = solvers().make(
          settings.with("solver.name", "basis_pursuit").with("solver.method", "auto"));
    }
  }

  std::optional<Coefficients> l1_program() const override { return l1_limit(); }

  Demand demand() const override {
    if (noiseless_) {
      Demand demand = noiseless_->demand();
      demand.choices.clear();
      return demand;
    }
    if (!can_use_columns()) return ConvexSolver::demand();
    return get_fallback().add_demand(
        {.bytes = 1.5 * pivoting_demand(size()).bytes,
         .cost = size().m * (3 * size().N + 0.004 * size().m * size().m) + 5e4});
  }

  std::unique_ptr<Iteration> start(const Observation& observation) const override {
    if (noiseless_) return noiseless_->start(observation);
    const auto first_order = [&](const auto& program) {
      if (form_ == Form::lasso)
        return start_proximal_gradient(program, 2 * size().A.column_energy, {});
      return start_primal_dual(program, operator_norm(program.data.A), true);
    };
    if (!can_use_columns()) return start_first_order(observation, first_order);
    return start_with_fallback(observation, [&](const Program& program) {
      // The working set divides by the weights, and equilibrated rows have no plain columns.
      if (program.unpenalized || program.data.A.plain_columns().empty())
        return start_preconditioned(program, size().A, first_order);
      return start_working_set(program, rule().tolerance, pivoting_demand(size()).cost);
    });
  }

 private:
  Form form_;
  std::unique_ptr<Solver> noiseless_;
};

}  // namespace

Component<Solver> lasso_solver() {
  return ConvexSolver::component(
      {"lasso",
       "min |A x - y|^2 / 2 + lambda |x|_1, by working sets on a stored real matrix, else by "
       "FISTA.",
       ConvexSolver::keys({"lasso"})},
      [](const Settings& settings) { return std::make_unique<Fastest>(settings, Form::lasso); });
}

Component<Solver> bpdn_solver() {
  return ConvexSolver::component(
      {"bpdn",
       "min |x|_1 subject to |A x - y| <= epsilon, by working sets on a stored real matrix, else "
       "by Chambolle-Pock.",
       ConvexSolver::keys({"bpdn"})},
      [](const Settings& settings) { return std::make_unique<Fastest>(settings, Form::bpdn); });
}

}  // namespace phaseline
