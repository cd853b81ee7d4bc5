#include "networks/stored_models.hpp"

#include <fmt/ranges.h>

#include "core/errors.hpp"
#include "io/named_files.hpp"

namespace phaseline {

Settings model_facts(const Settings& files, const std::string& key,
                     const std::vector<std::string>& kinds) {
  const ModelReader model(files.text(key));
  const ModelRecord record = model.record();
  if (std::ranges::count(kinds, record.kind) == 0)
    throw InputError("it holds a {}, not a {}", record.kind, fmt::join(kinds, " or a "));
  if (record.status == Status::pending)
    throw InputError("its training is unfinished; run 'phaseline train' again");
  if (record.status == Status::diverged) throw InputError("its training diverged");
  const Architecture architecture = model.network().architecture;
  const std::vector<Layer>& layers = architecture.layers();
  const bool is_flow = record.kind == "flow";
  Settings facts;
  facts.set(key + "_kind", is_flow && layers.size() == 1 ? "affine" : record.kind);
  facts.set(key + "_inputs", is_flow ? layers.front().outputs : layers.front().takes());
  facts.set(key + "_outputs", is_flow ? layers.front().outputs : layers.back().gives());
  facts.set(key + "_parameters", architecture.parameters());
  facts.set(key + "_products", architecture.products());
  if (const std::string data = checksum_key("signal.path"); record.settings.has(data)) {
    facts.set(key + "_data", record.settings.at(data));
    facts.set(key + "_held_out", record.settings.real_or("signal.held_out", 0));
  }
  return facts;
}

Settings signal_model_facts(const Settings& files, const std::string& key,
                            const std::vector<std::string>& kinds) {
  Settings facts = model_facts(files, key, kinds);
  facts.set("problem.N", facts.at(key + "_outputs"));
  if (const std::vector<double> sides = ModelReader(files.text(key)).array("/shape");
      sides.size() > 1)
    facts.set("problem.shape", fmt::format("{:.0f}", fmt::join(sides, "x")));
  return facts;
}

void refuse_training_rows(const Settings& settings, const std::string& key,
                          const std::string& section) {
  const std::string data = checksum_key(section + ".path");
  if (!settings.has(data) || !settings.has(key + "_data") ||
      settings.at(data) != settings.at(key + "_data"))
    return;
  const double held_out = settings.real(key + "_held_out");
  if (settings.has(section + ".split") && (settings.text(section + ".split") == "train" ||
                                           settings.real(section + ".held_out") <= held_out))
    return;
  if (held_out == 0)
    throw SettingError(section + ".path", "{} was trained on these signals; test it on others",
                       key);
  throw SettingError(
      section + ".path",
      "{} was trained on some of these signals; use {}.name = dataset with held_out = {}", key,
      section, held_out);
}

ModelReader open_model(const Settings& settings, const std::string& key) {
  return ModelReader(check_unchanged(settings, key));
}

StoredFlow::StoredFlow(const ModelReader& model)
    : network(model.network()), margin(model.record().settings.real_or("network.margin", 0)) {
  const std::vector<double> stored = model.array("/mean");
  if (std::ssize(stored) != flow.size()) throw InputError("its mean is damaged");
  mean = view(std::span(stored));
}

}  // namespace phaseline
