#include "operators/ensemble.hpp"

#include <fmt/ranges.h>
#include "formulas/levels.hpp"
#include "operators/adapters.hpp"

namespace phaseline {
namespace {

/// Adds to any ensemble the random signs, and the step to the signal's field.
class AdaptedEnsemble : public Ensemble {
 public:
  explicit AdaptedEnsemble(const Settings& settings)
      : inner_(ensembles().make(settings)),
        signs_(settings.is_on("operator.signs")),
        signal_field_(field_of(settings, "signal.complex")),
        size_(settings.real("problem.N")) {}

  OperatorTraits traits() const override {
    OperatorTraits traits = inner_->traits();
    const double vector =
        sizeof(double) * size_ * static_cast<double>(reals_per_entry(traits.field));
    if (signs_) traits.bytes += vector + size_;
    traits.deterministic = traits.deterministic && !signs_;
    if (traits.field == signal_field_) return traits;

    traits.bytes += 2 * vector;
    traits.stores_columns = false;
    if (signal_field_ == Field::complex) {
      traits.product_cost *= 2;
    } else {
      // Each complex row is two real ones, which need not be independent.
      traits.universality = Universality::none;
      traits.orthonormal_rows = traits.independent_entries = false;
    }
    traits.field = Field::complex;
    return traits;
  }

  const Operator& draw(const Communicator& group, const Stream& random) override {
    on_signal_field_.reset();
    signed_.reset();
    const Operator* A = &inner_->draw(group, random);
    if (signs_) A = (signed_ = after_random_signs(*A, random.fork("column signs"))).get();
    if (A->domain().field != signal_field_) A = (on_signal_field_ = on_other_field(*A)).get();
    return *A;
  }

 private:
  std::unique_ptr<Ensemble> inner_;
  bool signs_;
  Field signal_field_;
  double size_;
  std::unique_ptr<Operator> signed_;
  std::unique_ptr<Operator> on_signal_field_;
};

}  // namespace

std::unique_ptr<Ensemble> make_ensemble(const Settings& settings) {
  if (!settings.has("problem.m") && settings.has("problem.N")) {
    throw SettingError("problem.m", "give m or delta");
  }
  constexpr Index largest = 2147483647;  // PETSc's 32-bit indices
  const Index longest = std::max(settings.integer("problem.N"), settings.integer("problem.m"));
  if (longest > largest) {
    throw SettingError("problem.N", "an operator can have at most {} columns", largest);
  }
  auto ensemble = std::make_unique<AdaptedEnsemble>(settings);
  if (ensemble->traits().field == Field::complex && longest > largest / 2) {
    throw SettingError("problem.N", "complex vectors can have at most {} entries", largest / 2);
  }
  return ensemble;
}

Settings operator_identity(const Settings& settings) {
  Settings identity = settings.within({"operator", "link"});
  for (const char* key : {"operator.fixed", "operator.seed", "operator.path", "operator.mask"})
    identity.erase(key);
  for (const char* key : {"problem.N", "problem.m", "problem.shape", "signal.complex"}) {
    if (settings.has(key)) identity.set(key, settings.at(key));
  }
  if (is_multilevel(settings)) {
    identity.set("problem.sparsities",
                 fmt::to_string(fmt::join(Levels(settings).sparsities(), "x")));
  }
  if (!make_ensemble(settings)->traits().deterministic) {
    identity.set("operator.seed", operator_seed(settings));
  }
  return identity;
}

}  // namespace phaseline
