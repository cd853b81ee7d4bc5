#include "sweep/input_layers.hpp"

#include <fmt/ranges.h>

#include <boost/algorithm/string/case_conv.hpp>

#include "core/extension.hpp"
#include "io/axis.hpp"
#include "io/spelling.hpp"
#include "solvers/solver.hpp"

namespace phaseline {
namespace {

/// The key as it is declared.
std::string declared_name(const Entry& entry) {
  static const auto by_lower_case = [] {
    std::map<std::string, std::string> all;
    for (const Slot& slot : all_slots()) {
      for (const std::string& name : {slot.name, slot.specific_name})
        all.emplace(boost::to_lower_copy(name), name);
    }
    return all;
  }();
  if (const auto known = by_lower_case.find(entry.key); known != by_lower_case.end())
    return known->second;
  std::vector<std::string> names;
  for (const Slot& slot : all_slots()) names.insert(names.end(), {slot.name, slot.specific_name});
  const std::string nearest = nearest_name(entry.key, names);
  const bool at_top = entry.from_file && nearest.find('.') == std::string::npos;
  throw InputError(
      "{}: unknown key {}; did you mean {}{}?", entry.origin, entry.key, nearest,
      at_top && entry.key.find('.') != std::string::npos ? ", above the first section" : "");
}

/// The other way to give the same size; empty for other keys.
std::string counterpart(const std::string& key) {
  for (const SizeAlias& pair : size_aliases) {
    if (key == pair.size) return pair.alias;
    if (key == pair.alias) return pair.size;
  }
  return "";
}

/// Whether the solver runs a user's code: through a command, or as an added C++ component.
bool is_users_solver(const std::string& name) {
  const auto& declarations = solvers().family().declarations;
  const auto& keys = std::ranges::find(declarations, name, &Declaration::name)->keys;
  return std::ranges::count(keys, Key::Type::command, &Key::type) > 0 ||
         std::ranges::any_of(Additions<Solver>::components,
                             [&](const auto& added) { return added.declaration.name == name; });
}

/// Returns the solvers that a label beside `names` is for: the user's own, or else all of them.
std::vector<std::string> list_labeled_solvers(const Entry& names) {
  const Axis axis(names.key, selector_slot(solvers().family()).key, names);
  std::vector<std::string> listed;
  listed.reserve(axis.size());
  for (std::size_t index = 0; index < axis.size(); ++index)
    listed.push_back(to_text(axis.value(index, {})));
  if (std::ranges::any_of(listed, is_users_solver))
    std::erase_if(listed, std::not_fn(is_users_solver));
  return listed;
}

std::string ini_line(const std::string& key, const std::string& text) {
  return fmt::format(fmt::runtime(text.find(';') == text.npos ? "{} = {}\n" : "{} = \"{}\"\n"), key,
                     text);
}

}  // namespace

InputLayers::InputLayers(const std::vector<Entry>& file, const std::vector<Entry>& overrides) {
  for (Entry entry : file) {
    Layer& layer = layer_of(entry);
    if (const auto other = layer.find(counterpart(entry.key)); other != layer.end()) {
      throw InputError("{}: {} repeats what {} sets at {}; give one of them", entry.origin,
                       entry.key, other->first, other->second.origin);
    }
    layer[entry.key] = entry;
  }
  const auto bind_labels = [this] {
    bind_label(base_);
    for (auto& [name, layer] : cases_) bind_label(layer);
  };
  // The file's labels are bound first, so that they do not pass to a solver that an override names.
  bind_labels();
  for (const Entry& entry : overrides) override_with(entry);
  bind_labels();
}

void InputLayers::bind_label(Layer& layer) {
  const Layer& naming_layer = layer.contains("solver.name") ? layer : base_;
  if (!layer.contains("solver.label") || !naming_layer.contains("solver.name")) return;
  const std::vector<std::string> names = list_labeled_solvers(naming_layer.at("solver.name"));
  Entry label = std::move(layer.extract("solver.label").mapped());
  for (const std::string& name : names) {
    label.key = fmt::format("solver.{}.label", name);
    if (layer.try_emplace(label.key, label).second) bound_labels_.insert(label.key);
  }
}

/// Also takes the case off the entry's key.
InputLayers::Layer& InputLayers::layer_of(Entry& entry) {
  const std::string prefix = "case.";
  const std::size_t end = entry.key.find('.', prefix.size());
  if (!entry.key.starts_with(prefix) || end == std::string::npos) {
    entry.key = declared_name(entry);
    return base_;
  }
  const std::string name = entry.key.substr(prefix.size(), end - prefix.size());
  if (!entry.from_file && !cases_.contains(name)) {
    throw InputError("{}: the input has no case named {}", entry.origin, name);
  }
  entry.key.erase(0, end + 1);
  entry.key = declared_name(entry);
  if (entry.key.find('.') == std::string::npos && entry.key != "trials") {
    throw InputError("{}: {} holds for the whole study, so a case cannot set it", entry.origin,
                     entry.key);
  }
  return cases_[name];
}

void InputLayers::override_with(Entry entry) {
  Layer& target = layer_of(entry);
  const auto clear = [&](Layer& layer) {
    layer.erase(entry.key);
    layer.erase(counterpart(entry.key));
    for (const Slot& slot : all_slots()) {
      if (slot.name != entry.key) continue;
      const auto narrower = layer.find(slot.specific_name);
      if (narrower != layer.end() && narrower->second.from_file) {
        layer.erase(narrower);
      }
    }
  };
  clear(target);
  for (auto& [name, layer] : cases_) {
    if (&target == &base_) clear(layer);
  }
  if (!entry.text.empty()) target[entry.key] = entry;
}

std::vector<std::string> InputLayers::cases() const {
  std::vector<std::string> names;
  names.reserve(cases_.size());
  for (const auto& [name, layer] : cases_) names.push_back(name);
  if (names.empty()) names.emplace_back();
  return names;
}

const Entry* InputLayers::find(const std::string& case_name, const Slot& slot) {
  std::vector<Layer*> layers{&base_};
  if (!case_name.empty()) layers.push_back(&cases_.at(case_name));
  const Entry* winner = nullptr;
  for (Layer* layer : layers) {
    if (layer->contains(counterpart(slot.name))) winner = nullptr;
    for (const std::string& name : {slot.name, slot.specific_name}) {
      if (const auto found = layer->find(name); found != layer->end()) {
        // So that the resolved input runs from anywhere.
        if (slot.key.type == Key::Type::file) {
          found->second.text = to_text(Axis(name, slot.key, found->second).value(0, {}));
        }
        winner = &found->second;
        used_.insert(winner);
      }
    }
  }
  if (winner != nullptr || slot.key.fallback.empty()) return winner;
  return &(defaults_[slot.specific_name] = {slot.specific_name, slot.key.fallback, "default"});
}

void InputLayers::refuse_unused() const {
  const auto check = [this](const Layer& layer) {
    for (const auto& [key, entry] : layer) {
      if (used_.contains(&entry) || bound_labels_.contains(key)) continue;
      if (key.find('.') == std::string::npos)
        throw InputError("{}: {} is only for 'phaseline run'", entry.origin, key);
      std::vector<std::string> takers;
      for (const Slot& slot : all_slots()) {
        if (slot.name != key && slot.specific_name != key) continue;
        const std::string owner = slot.specific_name.substr(0, slot.specific_name.rfind('.'));
        const std::string taker = owner.substr(owner.rfind('.') + 1);
        if (std::ranges::count(takers, taker) == 0) takers.push_back(taker);
      }
      throw InputError("{}: nothing in this study takes {}, which is a key of {}", entry.origin,
                       key, fmt::join(takers, ", "));
    }
  };
  check(base_);
  for (const auto& [name, layer] : cases_) check(layer);
}

std::string InputLayers::resolved() const {
  Layer all = defaults_;
  for (const auto& [key, entry] : base_) {
    if (used_.contains(&entry)) all[key] = entry;
  }
  std::map<std::string, std::string> sections;
  for (const auto& [key, entry] : all) {
    const std::size_t dot = key.rfind('.');
    sections[dot == key.npos ? "" : key.substr(0, dot)] +=
        ini_line(key.substr(dot + 1), entry.text);
  }
  std::string text;
  for (const auto& [name, lines] : sections) {
    text += name.empty() ? lines : fmt::format("\n[{}]\n{}", name, lines);
  }
  for (const auto& [name, layer] : cases_) {
    text += "\n[case." + name + "]\n";
    std::string lines;
    for (const auto& [key, entry] : layer) {
      if (used_.contains(&entry)) lines += ini_line(key, entry.text);
    }
    // A section with no keys would not be a case.
    text += lines.empty() ? ini_line("trials", all.at("trials").text) : lines;
  }
  return text;
}

}  // namespace phaseline
