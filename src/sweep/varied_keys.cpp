#include "sweep/varied_keys.hpp"

#include <set>

#include "experiments/unread_keys.hpp"
#include "io/axis.hpp"

namespace phaseline {
namespace {

/// Whether two points have different values of `key` and agree in all keys that are read.
bool is_only_difference(const std::string& key, const std::vector<GridPoint>& points) {
  std::map<std::string, Value> value_by_read_keys;
  for (const GridPoint& point : points) {
    if (!point.settings.has(key)) continue;
    Settings read_keys = identity(point.settings);
    for (const auto& [name, reason] : find_unread_keys(point.settings)) read_keys.erase(name);
    const Value& value = point.settings.at(key);
    if (value_by_read_keys.try_emplace(read_keys.serialize(), value).first->second != value)
      return true;
  }
  return false;
}

}  // namespace

void validate_open_key(const Settings& point) {
  if (!point.has("transition.along")) return;
  const std::string& along = point.text("transition.along");
  const std::map<std::string, std::string> unread = find_unread_keys(point);
  const auto found = unread.find(along.find('.') == along.npos ? "problem." + along : along);
  if (found == unread.end()) return;
  const bool has_read_follower = std::ranges::any_of(point.values(), [&](const auto& setting) {
    return is_deferred(setting.second) && !unread.contains(setting.first);
  });
  if (has_read_follower) return;
  throw SettingError("transition.along",
                     "nothing reads {} with {}, so it has no transition; choose another key", along,
                     found->second);
}

void validate_swept_keys(const std::vector<GridPoint>& points, const std::string& input_name) {
  struct KeyUsage {
    const Value* first_value;
    bool varies = false;
    bool is_read = false;
    std::string reason = {};
  };
  std::map<std::string, KeyUsage> usages;
  for (const GridPoint& point : points) {
    const std::map<std::string, std::string> unread = find_unread_keys(point.settings);
    for (const auto& [key, value] : point.settings.values()) {
      KeyUsage& usage = usages.try_emplace(key, KeyUsage{&value}).first->second;
      usage.varies = usage.varies || value != *usage.first_value;
      const auto found = unread.find(key);
      usage.is_read = usage.is_read || found == unread.end();
      if (!usage.is_read) usage.reason = found->second;
    }
  }
  for (const auto& [key, usage] : usages) {
    if (!usage.varies || usage.is_read || !is_only_difference(key, points)) continue;
    throw InputError("{}: {} has several values, but nothing reads it with {}; give it one value",
                     input_name, key, usage.reason);
  }
}

}  // namespace phaseline
