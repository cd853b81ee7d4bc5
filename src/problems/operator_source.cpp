#include "problems/operator_source.hpp"

namespace phaseline {

OperatorSource::OperatorSource(const Settings& settings)
    : ensemble_(make_ensemble(settings)),
      name_(settings.text("operator.name")),
      N_(settings.integer("problem.N")),
      m_(settings.integer("problem.m")) {
  const OperatorTraits traits = ensemble_->traits();
  if (settings.is_on("operator.fixed") || traits.deterministic) {
    if (traits.adapts) {
      throw SettingError("operator.name", "{} is never drawn whole, so it cannot be held fixed",
                         name_);
    }
    fixed_ = TrialKey{operator_seed(settings)};
  } else if (settings.has("operator.seed")) {
    throw SettingError("operator.seed", "this needs operator.fixed = true");
  }
}

OperatorTraits OperatorSource::traits() const {
  OperatorTraits traits = ensemble_->traits();
  if (fixed_) {
    traits.draw_cost = 0;
    // The exact law is an average over matrices.
    traits.universality = std::min(traits.universality, Universality::asymptotic);
  }
  return traits;
}

const Operator& OperatorSource::draw(const Communicator& group, const TrialKey& trial) {
  if (!fixed_ || drawn_ == nullptr) {
    const Stream random = fixed_.value_or(trial).stream().fork("operator");
    drawn_ = &ensemble_->draw(group, random.fork(name_).fork(N_).fork(m_));
  }
  return *drawn_;
}

}  // namespace phaseline
