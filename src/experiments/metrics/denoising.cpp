#include "experiments/metrics/metric.hpp"
#include "formulas/dictionary_bounds.hpp"
#include "operators/convolution/atom_layout.hpp"

namespace phaseline {
namespace {

/// Whether the solver's constraints admit every signal of the model.
bool admits_truth(const Settings& settings) {
  if (settings.text("signal.name") != "convolutional" || settings.text("solver.name") != "csdl" ||
      settings.text("solver.program") != "constrained" ||
      settings.integer("solver.background") > 0) {
    return false;
  }
  const AtomLayout truth = AtomLayout::of(settings, "signal");
  const AtomLayout model = AtomLayout::of(settings, "solver");
  const bool has_atoms =
      settings.flag("solver.learn") || !settings.has("solver.dictionary") ||
      (settings.has("signal.dictionary") &&
       settings.at("signal.dictionary_checksum") == settings.at("solver.dictionary_checksum"));
  return has_atoms && model.atoms >= truth.atoms && model.with_atoms(truth.atoms) == truth &&
         settings.real("solver.radius") >= settings.real("problem.k") &&
         (!settings.flag("solver.nonnegative") || settings.text("signal.amplitude") == "one");
}

/// The risk bounds of convolutional dictionary learning, and the premise of the upper ones.
class Denoising : public Metric {
 public:
  explicit Denoising(Settings settings) : settings_(std::move(settings)) {}

  std::vector<Quantity> quantities() const override {
    return {{"fits_as_well", Quantity::Type::flag}};
  }

  std::vector<double> measure(const Instance& instance, const Solution& solution,
                              const TrialKey& /*trial*/) override {
    // The difference of the two squared misfits, without the large part that they share.
    const std::span x = instance.truth.local();
    const std::span y = instance.y.local();
    const std::span estimate = solution.estimate.local();
    double excess = 0;
#pragma omp simd reduction(+ : excess)
    for (std::size_t i = 0; i < x.size(); ++i)
      excess += (x[i] - estimate[i]) * ((y[i] - x[i]) + (y[i] - estimate[i]));
    return {instance.y.space().group.sum(excess) <= 0 ? 1.0 : 0.0};
  }

  void add_theory(Theory& theory) const override {
    const std::string& noise = settings_.text("noise.name");
    const bool is_normal = noise == "gaussian" || noise == "correlated" || noise == "identical";
    const double none = std::nan("");
    DictionaryBounds bounds{none, none, none, none, none};
    if (is_normal && settings_.has("noise.sigma") && admits_truth(settings_)) {
      const AtomLayout layout = AtomLayout::of(settings_, "solver");
      bounds = {.N = static_cast<double>(layout.size()),
                .taps = static_cast<double>(layout.taps()),
                .positions = static_cast<double>(layout.positions()),
                .radius = settings_.real("solver.radius"),
                .sigma = settings_.real("noise.sigma")};
    }
    const bool is_white = noise == "gaussian" || settings_.real_or("noise.correlation", 1) == 0;
    // The worst case is over all dictionaries, so it says nothing to a solver that is told one.
    const bool is_blind = !settings_.has("solver.dictionary");
    append(theory.columns,
           {{"bound_dependent", bounds.dependent()},
            {"bound_independent", is_white ? bounds.independent() : none},
            {"bound_independent_published", is_white ? bounds.independent_published() : none},
            {"bound_minimax", is_white && is_blind ? bounds.minimax() : none}});
  }

 private:
  Settings settings_;
};

}  // namespace

std::unique_ptr<Metric> denoising(const Subject& subject) {
  const Settings& settings = subject.settings;
  const std::string& solver = settings.text("solver.name");
  const bool has_atoms =
      settings.text("signal.name") == "convolutional" || solver == "csdl" || solver == "patch_sdl";
  if (!has_atoms || settings.text("operator.name") != "identity" || !subject.problem.is_linear())
    return nullptr;
  return std::make_unique<Denoising>(settings);
}

}  // namespace phaseline
