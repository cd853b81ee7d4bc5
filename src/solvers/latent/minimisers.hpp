#pragma once

#include "solvers/latent/latent_solver.hpp"

// Two ways down a posterior, from a start in each column.
namespace phaseline {

struct AdamPlan {
  Index steps;
  double rate;
  bool anneals;
  /// Of the noise's term at first.
  double weight;
  /// Doubles the number of steps for as long as the objective still falls.
  bool extends;
};

std::unique_ptr<Iteration> start_adam(Posterior objective, Batch<float> starts, AdamPlan plan);
/// With so many evaluations for each start.
std::unique_ptr<Iteration> start_lbfgs(Posterior objective, Batch<float> starts, Index evaluations,
                                       double first_weight);

}  // namespace phaseline
