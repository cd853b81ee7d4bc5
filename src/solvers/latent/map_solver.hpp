#pragma once

#include "solvers/latent/latent_solver.hpp"

namespace phaseline {

/// Minimises -log p(y - link(A x)) + beta prior(x) over a flow or a generator (Whang, Lei and
/// Dimakis, 2021). With the prior |z|^2 / 2 and white noise, that is the objective of Asim et al.
/// (2020) for a flow, and that of Bora, Jalal, Price and Dimakis (2017) for a generator.
class MapSolver : public LatentSolver {
 public:
  explicit MapSolver(const Settings& settings);

  std::string objective() const override;
  Demand demand() const override;
  std::unique_ptr<Iteration> start(const Observation& observation) const override;

  const Likelihood& noise() const { return *noise_; }
  double beta() const { return beta_; }
  bool has_density() const { return has_density_; }

 private:
  Batch<float> starts(const Observation& observation, const Sensor& sensor) const;

  double first_weight(const Vector& y) const;

  std::unique_ptr<Likelihood> noise_;
  double beta_;
  bool has_density_;
  bool over_pixels_;
  /// Gives the first start, if there is a start_model.
  std::unique_ptr<Solver> wiener_;
};

}  // namespace phaseline
