#include "sweep/resume.hpp"

#include "io/named_files.hpp"
#include "sweep/behavior_changes.hpp"
#include "sweep/input_layers.hpp"

namespace phaseline {
namespace {

/// The values that a study gives one key.
struct Usage {
  std::set<Value> values;
  const Settings* example;
};
/// By the key's name, and for a solver's keys by the solver too.
using Usages = std::map<std::pair<std::string, std::string>, Usage>;

constexpr const char* no_value = "no value";

/// The keys that have a value at some point of either study, apart from the sizes' aliases.
std::set<std::string> list_set_keys(const Ledger& stored, const Study& study) {
  std::set<std::string> keys;
  const auto add_keys = [&](const Settings& point) {
    for (const auto& [key, value] : point.values()) keys.insert(key);
  };
  for (Index index = 0; index < stored.size(); ++index) add_keys(stored[index].settings);
  for (const GridPoint& point : study.points) add_keys(point.settings);
  for (const SizeAlias& pair : size_aliases) {
    if (pair.is_redundant) keys.erase(pair.alias);
  }
  return keys;
}

/// Leaving a key of `set_keys` unset counts as a value, at a point that could set it.
void collect(const Settings& settings, const std::set<std::string>& set_keys, Usages& usages) {
  Settings completed = settings;
  for (const std::string& key : set_keys) {
    if (settings.has(key)) continue;
    const Slot* slot = slot_of(settings, key);
    if (key == petsc_options_key || (slot != nullptr && slot->key.fallback.empty()))
      completed.set(key, no_value);
  }
  const Settings fixed = identifying(std::move(completed));
  for (const auto& [key, value] : fixed.values()) {
    Usage& usage = usages[{key, key.starts_with("solver.") ? settings.text("solver.name") : ""}];
    usage.values.insert(value);
    usage.example = &settings;
  }
}

/// A key that is not an axis on either side, and that did not just follow its default.
bool has_changed(const std::string& key, const Usage& before, const Usage& after) {
  return before.values.size() == 1 && after.values.size() == 1 && before.values != after.values &&
         !(has_default_value(*before.example, key) && has_default_value(*after.example, key));
}

void refuse_changed_files(const Ledger& stored, const Study& study) {
  std::map<std::string, std::string> checksums;
  for (Index point = 0; point < stored.size(); ++point) {
    const Settings& settings = stored[point].settings;
    for (const std::string& key : file_keys(settings)) {
      checksums[settings.text(key)] = settings.text(checksum_key(key));
    }
  }
  for (const GridPoint& point : study.points) {
    for (const std::string& key : file_keys(point.settings)) {
      const auto held = checksums.find(point.settings.text(key));
      if (held == checksums.end() || held->second == point.settings.text(checksum_key(key)))
        continue;
      throw InputError(
          "{} holds a study of other contents of {} = {}; choose another output, or replace it "
          "with --overwrite",
          study.output().string(), key, held->first);
    }
  }
}

}  // namespace

void refuse_if_different(const Ledger& stored, const Study& study) {
  if (stored.size() == 0) return;
  refuse_changed_files(stored, study);
  Usages before;
  Usages after;
  const std::set<std::string> set_keys = list_set_keys(stored, study);
  for (Index point = 0; point < stored.size(); ++point)
    collect(stored[point].settings, set_keys, before);
  for (const GridPoint& point : study.points) collect(point.settings, set_keys, after);
  for (const SizeAlias& pair : size_aliases) {
    if (!pair.is_redundant) continue;
    // Compare a size as it was typed, if both sides typed it the same way.
    const bool by_alias = before.contains({pair.alias, ""}) && after.contains({pair.alias, ""});
    const bool same_size = before[{pair.size, ""}].values == after[{pair.size, ""}].values;
    after.erase({by_alias && !same_size ? pair.size : pair.alias, ""});
  }

  for (const auto& [name, requested] : after) {
    const std::string& key = name.first;
    const auto held = before.find(name);
    if (held == before.end() || !has_changed(key, held->second, requested)) continue;
    const bool can_be_axis = key.find('.') != std::string::npos &&
                             slot_of(*requested.example, key) != nullptr &&
                             requested.example->has(key) && held->second.example->has(key);
    throw InputError(
        "{} holds a study with {} = {}, not {}; {}choose another output, or replace it with "
        "--overwrite",
        study.output().string(), key, to_text(*held->second.values.begin()),
        to_text(*requested.values.begin()), can_be_axis ? "list both values to extend it, " : "");
  }
}

bool changes_labels(const Ledger& stored, const Study& study) {
  const auto get_label = [](const Settings& point) {
    return point.has("solver.label") ? point.text("solver.label") : "";
  };
  std::map<std::string, std::string> labels;
  for (const GridPoint& point : study.points)
    labels.try_emplace(identity(point.settings).serialize(), get_label(point.settings));
  for (Index index = 0; index < stored.size(); ++index) {
    const auto found = labels.find(identity(stored[index].settings).serialize());
    if (found != labels.end() && found->second != get_label(stored[index].settings)) return true;
  }
  return false;
}

std::string first_difference(const Settings& stored, const Settings& requested) {
  std::array sides{identity(stored), identity(requested)};
  for (const std::string& key : list_former_default_limits(stored)) {
    if (!requested.has(key)) sides[0].erase(key);
  }
  const auto text = [&](std::size_t side, const std::string& key) {
    return sides[side].has(key) ? to_text(sides[side].at(key)) : no_value;
  };
  for (const Settings& side : sides) {
    for (const auto& [key, value] : side.values()) {
      if (text(0, key) != text(1, key))
        return fmt::format("{} = {}, not {}", key, text(0, key), text(1, key));
    }
  }
  return "";
}

std::vector<Index> adopt_plan(Ledger& ledger, const Study& study) {
  Ledger stored = std::exchange(ledger, {});
  ledger.solver_sources = std::move(stored.solver_sources);
  for (Index point = 0; point < stored.size(); ++point) {
    if (stored[point].trials.finished() == 0) continue;
    ledger[ledger.find_or_add(stored[point].settings)].trials = std::move(stored[point].trials);
  }
  std::vector<Index> places;
  places.reserve(study.points.size());
  for (const GridPoint& requested : study.points) {
    Ledger::Point& point = ledger[places.emplace_back(ledger.find_or_add(requested.settings))];
    if (point.planned == 0) point.adopt(requested.settings);
    point.planned = std::max(point.planned, requested.trials);
  }
  return places;
}

}  // namespace phaseline
