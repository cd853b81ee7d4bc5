#include "networks/model_file.hpp"

#include "core/errors.hpp"
#include "core/version.hpp"

namespace phaseline {
namespace {

constexpr Index model_version = 1;
constexpr std::array<std::pair<Status, std::string_view>, 3> endings{
    {{Status::ok, "complete"}, {Status::pending, "stopped"}, {Status::diverged, "diverged"}}};

void write_floats(const hdf5::File& file, const std::string& path, const std::vector<Index>& shape,
                  const float* values) {
  std::vector<Range> box;
  Index count = 1;
  for (const Index side : shape) count *= box.emplace_back(Range{0, side}).count;
  file.create_dataset(path, hdf5::Element::single, shape)
      .write(box, std::vector<double>(values, values + count));
}

Eigen::VectorXf as_floats(const std::vector<double>& values) {
  return view(std::span(values)).cast<float>();
}

Wiring read_wiring(const hdf5::File& file, const std::string& path) {
  if (!file.has(path)) return {};
  const std::vector<double> stored = file.read(path);
  if (stored.size() != 4 || std::ranges::min(stored) < 1 || std::ranges::max(stored) > 1e6 ||
      stored[0] > static_cast<double>(Wiring::Kind::shrinking)) {
    throw InputError("its {} is damaged", path);
  }
  const std::vector<Index> whole(stored.begin(), stored.end());
  return {static_cast<Wiring::Kind>(whole[0]), whole[1], whole[2], whole[3]};
}

hdf5::File open_whole(const std::filesystem::path& path) {
  try {
    return hdf5::File::open(path);
  } catch (const hdf5::InvalidFileError& error) {
    throw InputError("it is not a whole model file: {}", error.what());
  }
}

}  // namespace

void write_model(const hdf5::File& file, const ModelRecord& record, const TrainingState& state) {
  const auto* ending =
      std::ranges::find(endings, record.status, [](auto pair) { return pair.first; });
  for (const auto& [name, value] : Row{{"format", model_format},
                                       {"format_version", model_version},
                                       {"code_version", code_version()},
                                       {"kind", record.kind},
                                       {"used_layers", record.used_layers},
                                       {"status", std::string(ending->second)},
                                       {"step", state.step},
                                       {"settings", record.settings.serialize()},
                                       {"operator", record.operator_identity.serialize()}}) {
    file.set_attribute(name, value);
  }
  file.write("/scale", hdf5::Element::real, std::array{record.scales.x, record.scales.y});
  std::vector<std::string> activations;
  for (const Layer& layer : state.network.architecture.layers()) {
    const std::string group = fmt::format("/layers/{}/", activations.size());
    const float* parameters = &state.network.parameters[layer.offset];
    write_floats(file, group + "weight", {layer.outputs, layer.inputs}, parameters);
    write_floats(file, group + "bias", {layer.outputs}, parameters + layer.weights());
    if (const auto [kind, size, rows, columns] = layer.wiring; kind != Wiring::Kind::dense) {
      const std::array wiring{static_cast<Index>(kind), size, rows, columns};
      file.write(group + "wiring", hdf5::Element::integer,
                 std::vector<double>(wiring.begin(), wiring.end()));
    }
    activations.emplace_back(activation_names[static_cast<std::size_t>(layer.activation)]);
  }
  file.write_texts("/activations", activations);
  file.write_table("/history", record.history);
  write_floats(file, "/optimizer/first", {state.optimizer.first.size()},
               state.optimizer.first.data());
  write_floats(file, "/optimizer/second", {state.optimizer.second.size()},
               state.optimizer.second.data());
  file.write("/optimizer/losses", hdf5::Element::real,
             std::array{state.first_loss, state.recent_loss});
}

ModelReader::ModelReader(const std::filesystem::path& path) : file_(open_whole(path)) {
  if (!file_.has_attribute("format") || file_.text_attribute("format") != model_format) {
    throw InputError("it is not a model; 'phaseline train' makes one");
  }
  if (const Index version = file_.integer_attribute("format_version"); version > model_version) {
    throw InputError("it has format version {}, and this build reads up to {}", version,
                     model_version);
  }
}

ModelRecord ModelReader::record() const {
  const auto* ending = std::ranges::find(endings, file_.text_attribute("status"),
                                         [](auto pair) { return pair.second; });
  if (ending == endings.end()) throw InputError("its status is unknown");
  ModelRecord record{
      kind(), {}, {}, ending->first, {}, std::ssize(file_.read_texts("/activations")), {}};
  if (!file_.has("/history")) return record;  // it was imported
  record.settings = Settings::parse(file_.text_attribute("settings"));
  record.operator_identity = Settings::parse(file_.text_attribute("operator"));
  const std::vector<double> scales = file_.read("/scale");
  record.scales = {scales.at(0), scales.at(1)};
  record.used_layers = file_.integer_attribute("used_layers");
  const std::vector<double> training = file_.read("/history/training_loss");
  const std::vector<double> validation = file_.read("/history/validation_loss");
  for (const double step : file_.read("/history/step")) {
    const Index row = record.history.rows();
    record.history.add({{"step", static_cast<Index>(step)},
                        {"training_loss", training.at(row)},
                        {"validation_loss", validation.at(row)}});
  }
  return record;
}

Network<float> ModelReader::network() const { return first_layers(record().used_layers); }

Network<float> ModelReader::first_layers(Index count) const {
  Architecture architecture;
  std::vector<double> parameters;
  for (const std::string& activation : file_.read_texts("/activations")) {
    const std::vector<Layer>& layers = architecture.layers();
    if (std::ssize(layers) == count) break;
    const std::string group = fmt::format("/layers/{}/", layers.size());
    const hdf5::Dataset weights = file_.dataset(group + "weight");
    const std::vector<Index> shape = weights.shape();
    const std::vector<double> bias = file_.read(group + "bias");
    if (shape.size() != 2 || shape[0] != std::ssize(bias))
      throw InputError("its layer {} is damaged", layers.size());
    std::ranges::copy(weights.read({{0, shape[0]}, {0, shape[1]}}), std::back_inserter(parameters));
    std::ranges::copy(bias, std::back_inserter(parameters));
    architecture.add_layer(shape[1], shape[0], activation_named(activation),
                           read_wiring(file_, group + "wiring"));
    // A coupling has a normalisation, and then a stack of its own.
    const std::size_t at = layers.size() - 1;
    const bool follows = kind() == "flow" ? at % 4 >= 2 : count > 0 && at > 0;
    if (!layers[at].is_sound() || (follows && layers[at].takes() != layers[at - 1].gives()))
      throw InputError("its layer {} does not fit the others", at);
  }
  if (architecture.layers().empty()) throw InputError("it has no layers");
  return {architecture, as_floats(parameters)};
}

void ModelReader::read_into(TrainingState& state) const {
  const Index count = state.network.parameters.size();
  state.network.parameters = first_layers(-1).parameters;
  state.optimizer.first = as_floats(file_.read("/optimizer/first"));
  state.optimizer.second = as_floats(file_.read("/optimizer/second"));
  for (const Index size : {state.optimizer.first.size(), state.optimizer.second.size()}) {
    if ((size != 0 && size != count) || state.network.parameters.size() != count) {
      throw InputError("its arrays do not fit its settings");
    }
  }
  state.step = file_.integer_attribute("step");
  const std::vector<double> losses = file_.read("/optimizer/losses");
  state.first_loss = losses.at(0);
  state.recent_loss = losses.at(1);
}

}  // namespace phaseline
