#include "geometry/coherence.hpp"

#include "experiments/geometry/estimator.hpp"
#include "formulas/measurements.hpp"
#include "problems/operator_source.hpp"

namespace phaseline {
namespace {

class CoherenceEstimator : public Experiment {
 public:
  explicit CoherenceEstimator(const Settings& settings)
      : operators_(settings.with(
            "signal.complex",
            make_ensemble(settings)->traits().field == Field::complex ? "true" : "false")),
        N_(settings.real("problem.N")),
        m_(settings.real("problem.m")) {
    if (operators_.traits().limited)
      throw SettingError("operator.name", "coherence needs the operator's columns");
    if (reals() > 2e9)
      throw SettingError("problem.N", "coherence takes at most 2e9 entries, and this has {:.3g}",
                         reals());
  }

  std::vector<Quantity> quantities() const override {
    return {{"coherence", Quantity::Type::real}, {"guaranteed_k", Quantity::Type::integer}};
  }

  std::vector<std::string> headline() const override {
    return {"coherence_median", "coherence_median_low", "coherence_median_high", "coherence_welch",
            "guaranteed_k_median"};
  }

  Demand demand() const override {
    return Demand{.bytes_each = 2.5 * sizeof(double) * reals(), .cost = reals() * (5 + 0.03 * N_)}
        .plus(operators_.traits());
  }

  Record trial(const Communicator& group, const TrialKey& key, ArraySink* sink) override {
    const Operator& A = operators_.draw(group, key);
    if (Buffer scratch; sink != nullptr)
      sink->put_matrix("A", A.range(), A.domain(), A.columns(scratch));
    const double value = coherence(A).value;
    // The largest k below (1 + 1/coherence)/2, where rounding must not break a tie.
    return {Status::ok, {value, std::min(N_, std::ceil((1 + 1 / value) / 2 - 1e-9) - 1)}};
  }

  Row summarize(const Trials& trials) const override {
    Row row;
    add_estimate(row, "coherence_median", median_of_known(trials.decided(0), trials.finished()));
    add_estimate(row, "guaranteed_k_median", median_of_known(trials.decided(1), trials.finished()));
    return row;
  }

  Theory theory() const override {
    return {.columns = {{"coherence_welch", least_coherence(N_, m_)}}};
  }

 private:
  double reals() const { return N_ * m_ * (operators_.traits().field == Field::complex ? 4 : 1); }

  OperatorSource operators_;
  double N_;
  double m_;
};

}  // namespace

Component<Experiment> coherence_estimator() {
  return {{"coherence", "The largest cosine between two columns of A.", {}, {"operator"}},
          construct<CoherenceEstimator>};
}

}  // namespace phaseline
