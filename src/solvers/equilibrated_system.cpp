#include "solvers/equilibrated_system.hpp"

#include "operators/matrix_scales.hpp"
#include "operators/scaled_columns.hpp"

namespace phaseline {
namespace {

class EquilibratedIteration : public ForwardingIteration {
 public:
  EquilibratedIteration(const Observation& observation, const OperatorTraits& traits,
                        const IterationFactory& start)
      : system_(observation, traits), observation_(system_.get_observation()) {
    inner_ = start(observation_);
  }

 private:
  EquilibratedSystem system_;
  Observation observation_;
};

class NormalizedIteration : public ForwardingIteration {
 public:
  NormalizedIteration(const Observation& data, double column_energy, const IterationFactory& start)
      : factors_(data.A, column_energy),
        normalized_(data.A),
        observation_{normalized_, data.y, data.support, nullptr, data.generator, data.random} {
    std::ranges::fill(normalized_.factors().local(), 1);
    factors_.multiply(normalized_.factors());
    inner_ = start(observation_);
  }

  Vector estimate() override {
    Vector x = inner_->estimate();
    factors_.multiply(x);
    return x;
  }

 private:
  ColumnFactors factors_;
  ScaledColumns normalized_;
  Observation observation_;
};

}  // namespace

EquilibratedSystem::EquilibratedSystem(const Observation& observation, const OperatorTraits& traits)
    : original_(observation), rows_(observation.A, traits) {
  if (!is_unchanged()) rows_.scale_rows(y_.emplace(observation.y.clone()));
}

Observation EquilibratedSystem::get_observation() const {
  if (is_unchanged()) return original_;
  return {rows_.get_operator(), *y_, original_.support, nullptr, original_.generator,
          original_.random};
}

std::unique_ptr<Iteration> start_on_equilibrated_rows(const Observation& observation,
                                                      const OperatorTraits& traits,
                                                      const IterationFactory& start) {
  if (observation.traced != nullptr || !may_be_ill_conditioned(traits)) return start(observation);
  return std::make_unique<EquilibratedIteration>(observation, traits, start);
}

bool has_unequal_columns(const Operator& A, const OperatorTraits& traits) {
  const MatrixScales* scales = may_be_ill_conditioned(traits) ? MatrixScales::find(A) : nullptr;
  return scales != nullptr && scales->has_unequal_columns();
}

std::unique_ptr<Iteration> start_on_normalized_columns(const Observation& observation,
                                                       const OperatorTraits& traits,
                                                       const IterationFactory& start) {
  if (observation.traced != nullptr || !has_unequal_columns(observation.A, traits))
    return start(observation);
  return std::make_unique<NormalizedIteration>(observation, traits.column_energy, start);
}

}  // namespace phaseline
