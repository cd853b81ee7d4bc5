#include "experiments/metrics/metric.hpp"
#include "formulas/measurements.hpp"
#include "geometry/coherence.hpp"

namespace phaseline {
namespace {

/// Decides, trial by trial, whether the bound of Donoho, Elad and Temlyakov (2006) applies to BPDN.
class CoherenceBound : public Metric {
 public:
  CoherenceBound(const Problem& problem, const Solver& solver)
      : solver_(solver),
        k_(problem.signal().set().hull.k),
        eta_(problem.noise_level().bound),
        entries_(static_cast<double>(problem.N() * problem.m() *
                                     reals_per_entry(problem.operator_traits().field) *
                                     reals_per_entry(problem.field()))),
        is_fixed_(problem.has_fixed_operator()) {
    constexpr double most_entries = 1 << 24;
    const double rows =
        static_cast<double>(problem.m() * reals_per_entry(problem.operator_traits().field));
    is_possible_ = problem.is_linear() && std::isfinite(eta_) && entries_ <= most_entries &&
                   !problem.operator_traits().adapts &&
                   std::isfinite(coherence_factor(
                       least_coherence(static_cast<double>(problem.N()), rows), k_));
  }

  std::vector<Quantity> quantities() const override {
    return {{"error_bound", Quantity::Type::real}};
  }
  Demand demand() const override {
    return {.bytes_each = is_possible_ ? 3 * sizeof(double) * entries_ : 0};
  }

  std::vector<double> measure(const Instance& instance, const Solution& solution,
                              const TrialKey& /*trial*/) override {
    // The theorem is for the minimizer, and says nothing of an iterate short of it.
    if (solution.status != Status::ok) return {std::nan("")};
    return {relative_bound(instance, *solver_.allowed_misfit(norm(instance.y)))};
  }

 private:
  double relative_bound(const Instance& instance, double epsilon) {
    if (!is_possible_ || epsilon < eta_) return std::nan("");
    if (!known_ || !is_fixed_) known_ = coherence(instance.A, 1 / std::max(4 * k_ - 1, 1.0));
    // The theorem is for unit columns, and scales to any common length.
    if (!(known_->longest < (1 + 1e-9) * known_->shortest)) return std::nan("");
    return coherence_factor(known_->value, k_) * (eta_ + epsilon) / known_->shortest /
           norm_or_one(instance.truth);
  }

  const Solver& solver_;
  double k_;
  double eta_;
  double entries_;
  bool is_fixed_;
  bool is_possible_;
  std::optional<Coherence> known_;
};

}  // namespace

std::unique_ptr<Metric> coherence_bound(const Subject& subject) {
  if (!subject.solver.allowed_misfit(1)) return nullptr;
  return std::make_unique<CoherenceBound>(subject.problem, subject.solver);
}

}  // namespace phaseline
