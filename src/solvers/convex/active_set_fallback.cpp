#include "solvers/convex/active_set_fallback.hpp"

#include <numeric>

#include "core/dense.hpp"
#include "operators/matrix_scales.hpp"
#include "solvers/convex/column_generation.hpp"
#include "solvers/equilibrated_system.hpp"
#include "solvers/greedy/support_fit.hpp"

namespace phaseline {
namespace {

/// Whether a residual that is small relative to |y| can still miss whole columns or rows of A.
bool is_badly_scaled(const Operator& A) {
  constexpr double max_ratio = 1e3;
  const MatrixScales* scales = MatrixScales::find(A);
  return scales != nullptr &&
         (scales->get_column_norm_ratio() > max_ratio ||
          compute_range_ratio(scales->get_row_factors(), A.domain().group) > max_ratio);
}

/// Whether a method ended without an answer, and not at a budget.
bool has_failed(Status status) {
  return status == Status::stalled || status == Status::diverged || status == Status::undecided;
}

/// For a matrix that is too large for column generation. Returns the least-squares solution if
/// conjugate gradients find it, and it violates the constraint of a signed bpdn program.
std::optional<ActiveSetSolution> prove_infeasibility(const Program& program, double column_energy,
                                                     double tolerance) {
  if (program.form != Form::bpdn || program.penalty.coefficients() == Coefficients::nonnegative)
    return std::nullopt;
  const Operator& A = program.data.A;
  Support all_columns(A.domain().local.count);
  std::iota(all_columns.begin(), all_columns.end(), 0);
  const ColumnFactors factors(A, column_energy);
  Vector x = program.zero_x();
  SupportFit({A, program.data.y}, factors).improve(all_columns, x, 1e-14);
  factors.multiply(x);
  Vector residual = program.zero_y();
  program.residual(x, residual);
  Vector gradient = program.zero_x();
  A.adjoint(residual, gradient);
  factors.multiply(gradient);
  const double misfit = norm(residual);
  const double cosine = norm_max(gradient) / (std::sqrt(column_energy) * misfit);
  if (!(cosine <= 1e-8 && misfit - program.parameter > tolerance * program.y_norm))
    return std::nullopt;
  return ActiveSetSolution{std::move(x), cosine, misfit};
}

std::string describe_infeasibility(const Program& program, double least_misfit) {
  const char* sign = program.penalty.coefficients() == Coefficients::nonnegative ? " >= 0" : "";
  if (program.parameter == 0) {
    return fmt::format(
        "no x{} satisfies A x = y: the least residual norm |A x - y| is {:.6g}, for |y| = {:.6g}; "
        "use bpdn with a larger solver.epsilon than that",
        sign, least_misfit, program.y_norm);
  }
  return fmt::format(
      "no x{} satisfies |A x - y| <= epsilon = {:.6g}: the least residual norm is {:.6g}; raise "
      "solver.epsilon above that",
      sign, program.parameter, least_misfit);
}

}  // namespace

/// It keeps no state of its own between steps, so the method's saved state is complete.
class ActiveSetFallback::FallbackIteration : public ForwardingIteration {
 public:
  FallbackIteration(const ActiveSetFallback& policy, Program program, const ProgramMethod& method,
                    bool is_convex)
      : policy_(policy), original_(std::move(program)), is_convex_(is_convex) {
    if (original_.is_equality() && may_be_ill_conditioned(policy.traits_)) {
      const Observation data =
          system_.emplace(Observation{A_, original_.data.y}, policy.traits_).get_observation();
      if (!system_->is_unchanged()) scaled_.emplace(original_.with_data(data.A, data.y));
    }
    inner_ = method(get_program());
  }

  Progress step() override {
    const bool was_slow = is_slow();
    const Progress progress = inner_->step();
    ++steps_;
    if (was_slow || !is_slow() || !is_convex_ || progress.residual <= policy_.tolerance_)
      return progress;
    solve_exactly();
    if (exact_ && !(progress.residual < exact_->residual))
      return {.residual = exact_->residual, .exhausted = true};
    exact_.reset();
    return progress;
  }

  Vector estimate() override { return exact_ ? exact_->x.clone() : inner_->estimate(); }

  void amend(Solution& solution) override {
    if (!exact_) inner_->amend(solution);
    const Index earlier_calls = A_.calls();
    double residual = solution.trace.empty() ? 1 : solution.trace.back();
    if (!exact_ && needs_exact_solve(solution)) solve_exactly();
    if (!exact_ && has_failed(solution.status) && policy_.capacity_ > 0 &&
        policy_.capacity_ < get_max_rank(A_) && !policy_.traits_.orthonormal_rows) {
      exact_ = prove_infeasibility(original_, policy_.traits_.column_energy, policy_.tolerance_);
    }
    if (exact_ && exact_->least_misfit) {
      report_infeasibility(solution);
    } else if (exact_ && is_convex_ &&
               (exact_->residual <= policy_.tolerance_ || !(residual < exact_->residual))) {
      residual = exact_->residual;
      solution.estimate = std::move(exact_->x);
      solution.status = residual <= policy_.tolerance_ ? Status::ok : Status::stalled;
    }
    if (solution.status == Status::stalled && solution.message.empty()) {
      solution.message = fmt::format(
          "the relative duality gap or constraint violation stopped at {:.3g}, above "
          "solver.tolerance = {:.3g}",
          residual, policy_.tolerance_);
    }
    solution.operator_calls += A_.calls() - earlier_calls;
  }

 private:
  /// Above it, column generation has broken down, and says nothing about the program.
  static constexpr double max_usable_residual = 1e-5;

  const Program& get_program() const { return scaled_ ? *scaled_ : original_; }

  /// A method that takes no products is not resumable, so `steps_` need not be saved.
  bool is_slow() const {
    return static_cast<double>(std::max(A_.calls() - first_call_, steps_)) >=
           policy_.max_method_products_;
  }

  bool needs_exact_solve(const Solution& solution) const {
    const Program& program = get_program();
    if (solution.status == Status::ok) {
      return is_convex_ && std::isfinite(policy_.max_method_products_) &&
             !program.has_rigorous_gap() && is_badly_scaled(program.data.A);
    }
    if (!has_failed(solution.status)) return false;
    if (is_convex_) return !is_slow();
    return !(Observation{program.data.A, program.data.y}.misfit(solution.estimate) <=
             policy_.tolerance_);
  }

  std::optional<ActiveSetSolution> solve_program(const Program& program) const {
    return solve_by_column_generation(
        program, {policy_.tolerance_, policy_.traits_.column_energy, policy_.capacity_});
  }

  void solve_exactly() {
    if (policy_.capacity_ == 0) return;
    if (policy_.capacity_ < get_max_rank(A_)) {
      // The method's estimate predicts the size of the active set.
      const Vector x = inner_->estimate();
      const auto nonzeros = static_cast<double>((view(x.local()).array() != 0).count());
      if (x.space().group.sum(nonzeros) > static_cast<double>(policy_.capacity_)) return;
    }
    exact_ = solve_program(get_program());
    if (exact_ && !(exact_->residual < max_usable_residual)) exact_.reset();
  }

  void report_infeasibility(Solution& solution) {
    double least_misfit = *exact_->least_misfit;
    // The least residual depends on the row scales, so it is reported for the user's.
    if (std::optional<ActiveSetSolution> unscaled = scaled_ && policy_.capacity_ == get_max_rank(A_)
                                                        ? solve_program(original_)
                                                        : std::nullopt)
      exact_ = std::move(unscaled);
    if (scaled_)
      least_misfit = original_.y_norm * Observation{A_, original_.data.y}.misfit(exact_->x);
    solution.status = Status::infeasible;
    solution.message = describe_infeasibility(original_, least_misfit);
    if (is_convex_) solution.estimate = std::move(exact_->x);
  }

  ActiveSetFallback policy_;
  Program original_;
  bool is_convex_;
  const Operator& A_ = original_.data.A;
  Index first_call_ = A_.calls();
  Index steps_ = 0;
  std::optional<EquilibratedSystem> system_;
  std::optional<Program> scaled_;
  std::optional<ActiveSetSolution> exact_;
};

ActiveSetFallback::ActiveSetFallback(const ProblemSize& size, const StoppingRule& rule)
    : traits_(size.A),
      tolerance_(rule.tolerance),
      row_count_(size.m * static_cast<double>(reals_per_entry(size.A.field))) {
  // A budget of products measures the method alone, and so does an operator that rations them.
  if (std::isfinite(rule.max_calls) || traits_.limited || traits_.adapts) return;
  const bool is_users_matrix = traits_.deterministic && may_be_ill_conditioned(traits_);
  const double max_entries =
      std::max(is_users_matrix ? 0x1p24 : 0x1p20,
               traits_.bytes / sizeof(double) / static_cast<double>(size.ranks));
  const double capacity =
      std::min({row_count_, size.N * static_cast<double>(reals_per_entry(size.field)),
                std::floor(max_entries / row_count_), 4096.0});
  capacity_ = static_cast<Index>(capacity);
  // So does a budget of iterations below the count that first-order methods nominally take.
  if (!may_be_ill_conditioned(traits_) || rule.max_iterations < 50'000) return;
  const double factorization_cost = 2 * row_count_ * capacity * capacity;
  max_method_products_ = std::max(2e4, factorization_cost / std::max(traits_.product_cost, 1.0));
}

std::unique_ptr<Iteration> ActiveSetFallback::start(Program program,
                                                    const ProgramMethod& method) const {
  return std::make_unique<FallbackIteration>(*this, std::move(program), method, true);
}

std::unique_ptr<Iteration> ActiveSetFallback::start_nonconvex(Program program,
                                                              const ProgramMethod& method) const {
  return std::make_unique<FallbackIteration>(*this, std::move(program), method, false);
}

Demand ActiveSetFallback::add_demand(Demand demand) const {
  if (!may_be_ill_conditioned(traits_)) return demand;
  const auto capacity = static_cast<double>(capacity_);
  demand.bytes_each += sizeof(double) * capacity * (row_count_ + capacity);
  return demand;
}

}  // namespace phaseline
