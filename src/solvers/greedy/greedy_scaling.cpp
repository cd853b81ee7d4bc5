#include "solvers/greedy/greedy_scaling.hpp"

#include "operators/matrix_scales.hpp"
#include "problems/measurement.hpp"

namespace phaseline {
namespace {

/// A column that is shorter than others by some ratio contributes that much less to y, so the
/// residual must fall that much further before its entry is found.
class TightenedIteration : public ForwardingIteration {
 public:
  TightenedIteration(std::unique_ptr<Iteration> inner, double column_norm_ratio, double tolerance)
      : tolerance_(tolerance),
        factor_(
            std::max(1.0, std::min({column_norm_ratio, tolerance / least_tolerance, max_factor}))) {
    inner_ = std::move(inner);
  }

  Progress step() override {
    Progress progress = inner_->step();
    progress.residual *= factor_;
    return progress;
  }

  void amend(Solution& solution) override {
    if (solution.status == Status::stalled && solution.trace.back() <= tolerance_ * factor_)
      solution.status = Status::ok;
  }

 private:
  static constexpr double least_tolerance = 1e-15;
  /// `solve` reads a residual of 1e12 as divergence.
  static constexpr double max_factor = 1e9;
  double tolerance_;
  double factor_;
};

/// A solver with the stopping rule of another, which starts a given method.
class MethodSolver : public Solver {
 public:
  MethodSolver(const Solver& solver, IterationFactory method)
      : Solver(solver), method_(std::move(method)) {}

  std::string objective() const override { return {}; }
  Demand demand() const override { return {}; }
  std::unique_ptr<Iteration> start(const Observation& observation) const override {
    return method_(observation);
  }

 private:
  IterationFactory method_;
};

/// Row scales weight the least-squares fit of noisy data. So unless the equilibrated rows give an
/// exact fit, this solves again with the original ones.
class ExactFitIteration : public ForwardingIteration {
 public:
  ExactFitIteration(const Solver& solver, const OperatorTraits& traits,
                    const Observation& observation, const IterationFactory& method)
      : unscaled_(solver, method), original_(observation), system_(observation, traits) {
    inner_ = method(system_.get_observation());
  }

  void amend(Solution& solution) override {
    inner_->amend(solution);
    constexpr double margin = 100;
    if (system_.get_observation().misfit(solution.estimate) <= margin * unscaled_.rule().tolerance)
      return;
    solution = solve(unscaled_, original_);
  }

 private:
  MethodSolver unscaled_;
  Observation original_;
  EquilibratedSystem system_;
};

}  // namespace

bool has_distorting_rows(const Operator& A, const OperatorTraits& traits) {
  constexpr double max_harmless_ratio = 5;
  const MatrixScales* scales =
      traits.deterministic && may_be_ill_conditioned(traits) ? MatrixScales::find(A) : nullptr;
  return scales != nullptr &&
         compute_range_ratio(scales->get_row_factors(), A.domain().group) > max_harmless_ratio;
}

GreedyScaling::GreedyScaling(const Settings& settings)
    : is_noiseless_(links().make(settings)->is_linear() &&
                    noises().make(settings)->level().bound == 0),
      fits_unknown_data_(settings.has("data.count")) {}

std::unique_ptr<Iteration> GreedyScaling::start(const Solver& solver, const OperatorTraits& traits,
                                                const Observation& observation,
                                                const IterationFactory& method) const {
  if (!may_be_ill_conditioned(traits)) return method(observation);
  const IterationFactory tightened = [method, traits, tolerance = solver.rule().tolerance](
                                         const Observation& data) -> std::unique_ptr<Iteration> {
    if (!has_unequal_columns(data.A, traits)) return method(data);
    return std::make_unique<TightenedIteration>(
        method(data), MatrixScales::find(data.A)->get_column_norm_ratio(), tolerance);
  };
  if (!is_noiseless_ || !has_distorting_rows(observation.A, traits)) return tightened(observation);
  if (fits_unknown_data_)
    return std::make_unique<ExactFitIteration>(solver, traits, observation, tightened);
  return start_on_equilibrated_rows(observation, traits, tightened);
}

}  // namespace phaseline
