#include "experiments/learning/lesson.hpp"

#include "core/stop.hpp"
#include "experiments/schema.hpp"

namespace phaseline {

Component<Lesson> dense_lesson();
Component<Lesson> automap_lesson();
Component<Lesson> lista_lesson();
Component<Lesson> vae_lesson();
Component<Lesson> gan_lesson();
Component<Lesson> flow_lesson();
Component<Lesson> affine_lesson();

const Registry<Lesson>& lessons() {
  static const Registry<Lesson> registry(
      {"network", "network.name", "dense"},
      {dense_lesson(), automap_lesson(), lista_lesson(), vae_lesson(), gan_lesson(), flow_lesson(),
       affine_lesson()});
  return registry;
}

Settings in_split(const Settings& settings, const std::string& split) {
  Settings result = settings;
  for (const char* key : {"signal.split", "noise.split"}) {
    if (settings.has(key)) result.set(key, split);
  }
  return result;
}

Key activation_key(std::string name, std::string fallback, std::string help) {
  return Key::choice(std::move(name), std::move(fallback),
                     {activation_names.begin(), activation_names.end()}, std::move(help));
}

std::vector<Key> hidden_layer_keys(const std::string& width, const std::string& activation) {
  return {Key::integer("depth", "2", {0, 1000}, "Hidden layers."),
          Key::integer("width", width, {1, 1e6}, "Units in each."),
          Key::of(Key::Type::layers, "hidden", "In place of those two: each hidden layer's width."),
          activation_key("activation", activation, "Of the hidden layers.")};
}

std::vector<Index> hidden_widths(const Settings& settings) {
  if (!settings.has("network.hidden"))
    return std::vector(settings.integer("network.depth"), settings.integer("network.width"));
  if (!has_default_value(settings, "network.depth") ||
      !has_default_value(settings, "network.width"))
    throw SettingError("network.hidden", "give this, or depth and width, but not both");
  return to_sides(settings.text("network.hidden"));
}

Lesson::Lesson(const Settings& settings, Architecture architecture, bool iterative)
    : architecture_(std::move(architecture)),
      plan_(settings),
      validation_samples_(settings.integer("train.validation")),
      block_(std::clamp<Index>((1 << 22) / architecture_.units(), 1, 256)) {
  if (!iterative) plan_.steps = 0;
}

Demand Lesson::demand() const {
  const auto parameters = static_cast<double>(architecture_.parameters());
  const auto units = static_cast<double>(architecture_.units());
  const double forward = 0.03 * architecture_.products() + 2 * units + 100;
  double step = 3 * forward * static_cast<double>(plan_.batch) + parameters + 1e4;
  for (const Layer& layer : architecture_.layers()) {
    const auto side = static_cast<double>(std::min(layer.inputs, layer.outputs));
    if (plan_.constraint == WeightNorm::spectral) step += 0.5 * side * side * (side + 100);
  }
  return {.bytes_each =
              40 * parameters + 32 * units * static_cast<double>(std::max(plan_.batch, block_)),
          .cost = static_cast<double>(plan_.steps) * step +
                  forward * static_cast<double>(plan_.samples + validation_samples_)};
}

Trainer Lesson::begin(const Communicator& group, const TrialKey& key) {
  group_ = group;
  random_ = key.stream().fork("regression");
  Trainer trainer(plan_, architecture_, group, random_.fork("trainer"));
  set_up(key, trainer.state().network);
  return trainer;
}

void Lesson::for_each_block(Index count, const std::function<void(Range)>& visit) const {
  for (Index first = 0; first < count; first += block_ * group_->size()) {
    throw_if_stopped(*group_);
    if (const Index own = first + block_ * group_->rank(); own < count)
      visit({own, std::min(block_, count - own)});
  }
}

}  // namespace phaseline
