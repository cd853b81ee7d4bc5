#include "experiments/metrics/metric.hpp"
#include "solvers/latent/latent_solver.hpp"

namespace phaseline {
namespace {

/// Tells what a generator cannot represent from what its solver has not found.
class LatentErrors : public Metric {
 public:
  explicit LatentErrors(const LatentSolver& solver) : solver_(solver) {}

  std::vector<Quantity> quantities() const override {
    using enum Quantity::Type;
    std::vector<Quantity> all{{"restarts", integer}, {"objective_value", real}};
    if (!solver_.has_flow())
      all.insert(all.end(), {{"representation_error", real}, {"optimization_error", real}});
    return all;
  }

  std::vector<double> measure(const Instance& instance, const Solution& solution,
                              const TrialKey& trial) override {
    std::vector<double> values{solution.counts.at("restarts"),
                               solution.counts.at("objective_value")};
    if (solver_.has_flow()) return values;
    const Vector nearest =
        solver_.has_true_model()
            ? instance.truth.clone()
            : nearest_in_range(*solver_.generator(instance.observation()), instance.truth,
                               solution.parts.at("latent"), trial.stream().fork("nearest"));
    values.insert(values.end(), {instance.error(nearest), distance(solution.estimate, nearest) /
                                                              norm_or_one(instance.truth)});
    return values;
  }

 private:
  const LatentSolver& solver_;
};

}  // namespace

std::unique_ptr<Metric> latent_errors(const Subject& subject) {
  const auto* solver = dynamic_cast<const LatentSolver*>(&subject.solver);
  if (solver == nullptr || subject.settings.text("solver.name") == "wiener") return nullptr;
  return std::make_unique<LatentErrors>(*solver);
}

}  // namespace phaseline
