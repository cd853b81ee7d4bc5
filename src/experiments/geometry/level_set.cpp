#include "geometry/level_set.hpp"
#include "experiments/geometry/estimator.hpp"
#include "networks/generator.hpp"
#include "networks/stored_models.hpp"

namespace phaseline {
namespace {

class LevelSetWidth : public Experiment {
 public:
  explicit LevelSetWidth(const Settings& settings)
      : settings_(settings), model_(settings, "signal.model") {
    if (settings.text("signal.name") != "flow")
      throw SettingError("signal.name", "level_set needs the signal flow");
    static_cast<void>(settings.at("signal.model"));
    is_exact_ = settings.text("signal.model_kind") == "affine" && !settings.flag("geometry.ascent");
  }

  std::vector<Quantity> quantities() const override {
    return {{"mean_width", Quantity::Type::real}, {"level", Quantity::Type::real}};
  }
  std::vector<std::string> headline() const override {
    return {"level", "mean_width", "mean_width_low", "mean_width_high", "width_kind"};
  }
  Demand demand() const override {
    const double columns = 2 * settings_.real("geometry.draws");
    const double products = settings_.real("signal.model_products");
    return {
        .bytes_each = 16 * settings_.real("signal.model_parameters") + products * (columns + block),
        .cost = 0.1 * products * columns * (is_exact_ ? 1 : settings_.real("geometry.steps"))};
  }

  Record trial(const Communicator& /*group*/, const TrialKey& key, ArraySink* /*sink*/) override {
    if (!level_)
      level_ = settings_.has("geometry.level") ? settings_.real("geometry.level") : level_of_mass();
    const Index draws = settings_.integer("geometry.draws");
    const Stream random = key.stream().fork("width");
    return {Status::ok,
            {is_exact_ ? ellipsoid_width(model_->flow, *level_, draws, random)
                       : width_by_ascent(model_->flow, *level_, draws,
                                         settings_.integer("geometry.steps"), random),
             *level_}};
  }

  Row summarize(const Trials& trials) const override {
    Row row{{"level", mean(trials.decided(1)).value}};
    add_estimate(row, "mean_width", mean(trials.decided(0)));
    return row;
  }

  Theory theory() const override {
    return {.columns = {{"width_kind", is_exact_ ? "exact" : "lower_estimate"}}};
  }

 private:
  static constexpr Index block = 16;

  /// From the same samples in every trial.
  double level_of_mass() const {
    std::vector<double> energies;
    for (Index first = 0; first < 1024; first += block) {
      const Batch<float> z = normal_batch(model_->flow.size(), {first, block},
                                          Stream(settings_.integer("seed")).fork("level"));
      std::ranges::copy(model_->flow.energy(model_->flow.from_latent(z)),
                        std::back_inserter(energies));
    }
    std::ranges::sort(energies);
    return -energies[static_cast<std::size_t>(settings_.real("geometry.mass") *
                                              static_cast<double>(energies.size()))];
  }

  Settings settings_;
  LazyFlow model_;
  bool is_exact_;
  std::optional<double> level_;
};

}  // namespace

Component<Experiment> level_set_estimator() {
  return {
      {"level_set",
       "The mean width E sup <g, u - v> of the set where a flow's log-density reaches a level: "
       "exact for an affine flow, else a lower estimate.",
       {Key::real("mass", "0.95", {0, 1, true, true},
                  "The share of 1,024 of the flow's samples that the set holds."),
        Key::real("level", "", {}, "In place of that: the least log p(x)."),
        Key::integer("draws", "4", {1, 1e4}, "The normal vectors that each trial averages over."),
        Key::integer("steps", "200", {1, 1e7}, "Of the ascent."),
        Key::flag("ascent", "false", "Takes the ascent for an affine flow too.")},
       {"signal"}},
      construct<LevelSetWidth>};
}

}  // namespace phaseline
