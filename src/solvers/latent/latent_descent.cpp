#include "solvers/latent/latent_solver.hpp"

namespace phaseline {

// Gradient descent on |link(A G(z)) - y|^2 / 2 that first moves to -z where that is lower (Huang,
// Hand, Heckel and Voroninski, 2021; Hand, Leong and Voroninski, 2018).

namespace {

class NegatingDescent : public LatentIteration {
 public:
  NegatingDescent(Posterior objective, Batch<float> start, double rate, bool negates)
      : LatentIteration(objective.sensor.A().domain()),
        objective_(std::move(objective)),
        z_(std::move(start)),
        rate_(static_cast<float>(rate)),
        negates_(negates) {}

  Progress step() override {
    Posterior::Value here = objective_(z_);
    if (negates_) {
      if (Posterior::Value opposite = objective_(-z_); opposite.energy[0] < here.energy[0]) {
        here = std::move(opposite);
        z_ = -z_;
      }
    }
    consider(z_, here.x, here.energy);
    z_ -= rate_ * here.gradient();
    return {objective_.sensor.misfit(2 * here.energy[0])};
  }

  Index patience() const override { return 100; }

 private:
  Posterior objective_;
  Batch<float> z_;
  float rate_;
  bool negates_;
};

class DescentSolver : public LatentSolver {
 public:
  explicit DescentSolver(const Settings& settings)
      : LatentSolver(settings, false), least_squares_(least_squares(settings)) {}

  std::string objective() const override { return "min |link(A G(z)) - y|^2 / 2, by descent"; }
  Demand demand() const override { return demand_of(300, 1); }

  std::unique_ptr<Iteration> start(const Observation& observation) const override {
    const Generator& G = *generator(observation);
    return std::make_unique<NegatingDescent>(
        Posterior{Sensor(observation, link()), *least_squares_, generator_prior(G, 0)},
        normal_batch(G.latents(), {0, 1}, observation.random),
        settings().real("solver.step") / (G.squared_gain() * size().A.column_energy),
        settings().flag("solver.negation"));
  }

 private:
  std::unique_ptr<Likelihood> least_squares_;
};

Component<Solver> descent_solver(std::string name, std::string summary) {
  return LatentSolver::component(
      {std::move(name), std::move(summary),
       StoppingRule::add_keys(
           {Key::real(
                "step", "0.75", {0, 1e6, true},
                "Times 2^depth for a random generator, or over a trained one's squared gain."),
            Key::flag("negation", "true", "Tries -z before each step.")},
           "2e-6", "3000", "|link(A x) - y| / |y|")},
      construct<DescentSolver>);
}

}  // namespace

Component<Solver> latent_descent_solver() {
  return descent_solver(
      "latent_descent",
      "Gradient descent over a generator's latent, from one random start, with the negation step.");
}

Component<Solver> deep_phase_retrieval_solver() {
  return descent_solver("deep_phase_retrieval",
                        "latent_descent, under the name that it has for the link magnitude.");
}

}  // namespace phaseline
