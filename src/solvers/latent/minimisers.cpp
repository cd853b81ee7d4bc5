#include "solvers/latent/minimisers.hpp"

#include "core/stop.hpp"
#include "networks/optimizer.hpp"
#include "solvers/latent/lbfgs.hpp"

namespace phaseline {
namespace {

/// All starts at once.
class AdamIteration : public LatentIteration {
 public:
  AdamIteration(Posterior objective, Batch<float> starts, AdamPlan plan)
      : LatentIteration(objective.sensor.A().domain()),
        objective_(std::move(objective)),
        w_(std::move(starts)),
        plan_(plan) {
    starts_ = w_.cols();
  }

  Progress step() override {
    const double progress = static_cast<double>(steps_++) / static_cast<double>(plan_.steps);
    const double weight = std::pow(plan_.weight, std::clamp(3 - progress / 0.3, 0.0, 1.0));
    const Posterior::Value here = objective_(w_, weight);
    consider(w_, here.x, here.energy);
    lowest_energies_ = lowest_energies_.min(here.energy);
    if (steps_ == 1) initial_energy_ = lowest_energies_.minCoeff();
    if (steps_ == plan_.steps / 2) earlier_energies_ = lowest_energies_;
    if (steps_ == last_step_ && !extend_run()) return {.residual = 0, .finished = true};
    // The prior falls in place of the noise's term rising, which would outrun Adam's averages.
    Batch<float> gradient = static_cast<float>(plan_.weight / weight) * here.gradient();
    optimizer_.update(flat(w_), flat(gradient),
                      plan_.rate * (plan_.anneals ? cosine_schedule(progress) : 1), steps_);
    return {1 - static_cast<double>(steps_ - 1) / static_cast<double>(last_step_)};
  }

  void amend(Solution& solution) override {
    if (is_undecided_) {
      solution.status = Status::undecided;
      solution.message = fmt::format(
          "the objective was still falling after {} steps, the limit that applies without "
          "solver.steps; set that key to run longer, or to count the trial by its error",
          steps_);
    }
    LatentIteration::amend(solution);
  }

 private:
  /// Doubles `last_step_` and returns true if some start is still improving: four more falls like
  /// that over the second half of the run would take it 4% below the best objective.
  bool extend_run() {
    if (!plan_.extends) return false;
    const double best = lowest_energies_.minCoeff();
    // Single precision fits y no better than this.
    const bool is_fitted = std::abs(best) <= 1e-11 * initial_energy_;
    const Eigen::ArrayXd projected = lowest_energies_ - 4 * (earlier_energies_ - lowest_energies_);
    if (is_fitted || !(projected < best - 0.04 * std::abs(best)).any()) return false;
    is_undecided_ = last_step_ >= 100 * plan_.steps;
    if (is_undecided_) return false;
    earlier_energies_ = lowest_energies_;
    last_step_ *= 2;
    return true;
  }

  Posterior objective_;
  Batch<float> w_;
  AdamPlan plan_;
  Optimizer optimizer_{true, 0.9, 0};
  Index steps_ = 0;
  Index last_step_ = plan_.steps;
  /// The least objective of each start: so far, and after half of `last_step_` steps.
  Eigen::ArrayXd lowest_energies_ = Eigen::ArrayXd::Constant(w_.cols(), HUGE_VAL);
  Eigen::ArrayXd earlier_energies_ = lowest_energies_;
  double initial_energy_ = 0;
  bool is_undecided_ = false;
};

/// A step is one run of L-BFGS. At a kink its line search fails, and a fresh run gets further.
class LbfgsIteration : public LatentIteration {
 public:
  LbfgsIteration(Posterior objective, Batch<float> starts, Index evaluations, double first_weight)
      : LatentIteration(objective.sensor.A().domain()),
        objective_(std::move(objective)),
        w_(std::move(starts)),
        budget_(evaluations),
        first_weight_(first_weight) {}

  Progress step() override {
    const double before = lowest_;
    const Eigen::VectorXd start = w_.col(starts_ - 1).cast<double>();
    minimise_by_lbfgs([this](std::span<const double> point,
                             std::span<double> gradient) { return evaluate(point, gradient); },
                      flat(start),
                      (starts_ * budget_ - evaluations_ - unused_) / (weight_ < 1 ? 2 : 1));
    if (std::exchange(weight_, 1) < 1) {
      lowest_ = HUGE_VAL;
      return {1};
    }
    if (lowest_ < before - 1e-6 * std::abs(lowest_) && evaluations_ + unused_ < starts_ * budget_)
      return {1};
    if (starts_ == w_.cols()) return {.residual = 0, .finished = true};
    unused_ = starts_++ * budget_ - evaluations_;
    weight_ = first_weight_;
    lowest_ = HUGE_VAL;
    return {1};
  }

  void amend(Solution& solution) override {
    LatentIteration::amend(solution);
    solution.iterations = evaluations_;
  }

 private:
  double evaluate(std::span<const double> point, std::span<double> gradient) {
    throw_if_stopped(objective_.sensor.group());
    ++evaluations_;
    const Batch<float> w = view(point).cast<float>();
    const Posterior::Value here = objective_(w, weight_);
    consider(w, here.x, here.energy);
    if (here.weighted[0] < lowest_) {
      lowest_ = here.weighted[0];
      w_.col(starts_ - 1) = w;
    }
    view(gradient) = here.gradient().cast<double>();
    return here.weighted[0];
  }

  Posterior objective_;
  /// The best point of each start.
  Batch<float> w_;
  Index budget_;
  double first_weight_;
  double weight_ = first_weight_;
  Index evaluations_ = 0;
  Index unused_ = 0;
  double lowest_ = HUGE_VAL;
};

}  // namespace

std::unique_ptr<Iteration> start_adam(Posterior objective, Batch<float> starts, AdamPlan plan) {
  return std::make_unique<AdamIteration>(std::move(objective), std::move(starts), plan);
}

std::unique_ptr<Iteration> start_lbfgs(Posterior objective, Batch<float> starts, Index evaluations,
                                       double first_weight) {
  return std::make_unique<LbfgsIteration>(std::move(objective), std::move(starts), evaluations,
                                          first_weight);
}

}  // namespace phaseline
