#include "experiments/schema.hpp"

#include <boost/algorithm/string/predicate.hpp>
#include <set>

#include "experiments/catalogue.hpp"
#include "io/grid.hpp"
#include "io/named_files.hpp"
#include "problems/problem.hpp"

namespace phaseline {

const Declaration& run_declaration() {
  static const Declaration run{
      "run",
      "Keys before the first section. Only trials can differ between points.",
      {Key::integer("seed", "1", {0, 9007199254740991}, "Selects all random instances."),
       Key::integer("trials", "100", {1, 1e10}, "Trials at each point."),
       Key::of(Key::Type::path, "output",
               "The result file, relative to the working directory; by default "
               "results/NAME.h5 for the input NAME.ini."),
       Key::integer("ranks_per_trial", "1", {1, 1e6},
                    "The ranks that share each trial. It must divide the number of ranks."),
       Key::real("checkpoint_seconds", "10", {0.01, 1e6},
                 "The longest that finished trials wait to be stored."),
       Key::real("max_seconds", "", {0, 1e9, true},
                 "Stops the run, resumably, after this much time."),
       Key::real("memory_per_rank", "", {.low = 0, .excludes_low = true},
                 "The GiB that a rank may use; by default its share of what is available.")}};
  return run;
}

Slot selector_slot(const Family& family) {
  std::vector<std::string> names;
  names.reserve(family.declarations.size());
  for (const Declaration& component : family.declarations) names.push_back(component.name);
  return {
      family.selector,
      Key::choice(family.selector, family.fallback, names, "Chooses the " + family.section + "."),
      family.selector};
}

std::vector<Slot> common_slots() {
  std::vector<Slot> slots;
  for (const Key& key : run_declaration().keys) slots.push_back({key.name, key, key.name});
  for (const Key& key : Problem::declaration().keys) {
    slots.push_back({"problem." + key.name, key, "problem." + key.name});
  }
  return slots;
}

std::vector<Slot> component_slots(const Family& family, const Declaration& component) {
  std::vector<Slot> slots;
  for (const std::vector<Key>* keys : {&component.keys, &family.shared_keys}) {
    for (const Key& key : *keys) {
      const std::string own = component.name + "." + key.name;
      // An experiment has a section of its own name.
      if (family.selector == family.section) {
        slots.push_back({own, key, own});
      } else {
        const std::string name = family.section + "." + key.name;
        slots.push_back({name, key, family.selector.empty() ? name : family.section + "." + own});
      }
    }
  }
  return slots;
}

const std::vector<Slot>& all_slots() {
  static const std::vector<Slot> slots = [] {
    std::vector<Slot> all = common_slots();
    for (const Family& family : component_families()) {
      if (!family.selector.empty()) all.push_back(selector_slot(family));
      for (const Declaration& component : family.declarations) {
        std::ranges::move(component_slots(family, component), std::back_inserter(all));
      }
    }
    return all;
  }();
  return slots;
}

const Slot* slot_of(const Settings& point, const std::string& key) {
  const std::size_t dot = key.find('.');
  const std::string selector = key.substr(0, dot) + ".name";
  const std::string specific =
      key != selector && point.has(selector)
          ? fmt::format("{}.{}{}", key.substr(0, dot), point.text(selector), key.substr(dot))
          : key;
  static const auto by_specific_name = [] {
    std::map<std::string, const Slot*> slots;
    for (const Slot& slot : all_slots()) slots.emplace(slot.specific_name, &slot);
    return slots;
  }();
  const auto found = by_specific_name.find(specific);
  return found == by_specific_name.end() ? nullptr : found->second;
}

bool has_default_value(const Settings& point, const std::string& key) {
  const Slot* slot = slot_of(point, key);
  if (slot == nullptr || slot->key.fallback.empty() || !point.has(key)) return false;
  const Axis fallback(key, slot->key, {key, slot->key.fallback, "default"});
  if (is_deferred(point.at(key))) return point.text(key) == "=" + slot->key.fallback;
  const auto lookup = [&](const std::string& name) -> double {
    for (const std::string& full : full_names(key, name)) {
      for (const auto& [other, value] : point.values()) {
        if (boost::iequals(other, full)) return formula_value(name, value);
      }
    }
    throw NotYetKnown();
  };
  try {
    return point.at(key) == fallback.value(0, lookup);
  } catch (const InputError&) {
    return false;  // the default is out of range here
  }
}

Settings with_open_key(const Settings& point, const std::string& key, const Value& value) {
  const std::string origin = fmt::format("at {} = {}", key, to_text(value));
  std::vector<Axis> axes{Axis::fixed(key, value, origin)};
  for (const auto& [name, held] : point.values()) {
    const Slot* slot = is_deferred(held) ? slot_of(point, name) : nullptr;
    axes.push_back(slot == nullptr
                       ? Axis::fixed(name, held, origin)
                       : Axis(name, slot->key, {name, to_text(held).substr(1), origin}));
  }
  Settings resolved;
  Grid(std::move(axes), origin).for_each([&](Settings only) { resolved = std::move(only); });
  return resolved;
}

void resolve_input(const std::vector<Family>& families, Settings& point) {
  for (const Family& family : families) {
    for (const Declaration& component : family.declarations) {
      if (!component.resolve_input) continue;
      const bool is_chosen =
          family.selector.empty()
              ? !point.within({family.section}).values().empty()
              : point.has(family.selector) && point.text(family.selector) == component.name;
      if (is_chosen) component.resolve_input(point);
    }
  }
}

Settings identifying(Settings point) {
  static const std::set<std::string> others = [] {
    std::set<std::string> names;
    for (const Slot& slot : all_slots()) {
      if (!slot.key.identifies) names.insert(slot.name);
      if (slot.key.type == Key::Type::command) names.insert(folder_key(slot.name));
    }
    return names;
  }();
  for (const std::string& name : others) point.erase(name);
  return point;
}

}  // namespace phaseline
