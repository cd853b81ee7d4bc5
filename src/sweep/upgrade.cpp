#include "sweep/upgrade.hpp"

#include <set>

#include "experiments/schema.hpp"
#include "sweep/behavior_changes.hpp"
#include "sweep/study.hpp"
#include "sweep/trial_states.hpp"

namespace phaseline {
namespace {

/// The name of a limit for one component, such as solver.amp.max_iterations, and its value.
using Budget = std::pair<std::string, Value>;

Budget get_budget(const Settings& point, const std::string& key) {
  return {slot_of(point, key)->specific_name, point.at(key)};
}

/// `budgets` holds the former default limits that the requested points set explicitly.
Settings upgrade_settings(const Ledger::Point& point, const std::set<Budget>& budgets,
                          const std::filesystem::path& result) {
  const Settings& stored = point.settings;
  if (get_revision(stored) == behavior_revision) return stored;
  if (get_revision(stored) > behavior_revision) {
    throw InputError("{} has behavior revision {}, and this build has {}; use a later release",
                     result.string(), get_revision(stored), behavior_revision);
  }
  if (const std::string change = find_behavior_change(stored, point.trials);
      !change.empty() && point.trials.finished() > 0) {
    throw InputError(
        "{} holds trials of an earlier release, in which {}, so new trials cannot join them; "
        "choose another output, or replace it with --overwrite",
        result.string(), change);
  }
  Settings upgraded = stored.with(revision_key, behavior_revision);
  for (const std::string& key : list_former_default_limits(stored)) {
    const Budget budget = get_budget(stored, key);
    if (budgets.contains(budget)) continue;
    if (depends_on_limit(stored, key, point.trials)) {
      throw InputError(
          "{} holds trials that a default limit of an earlier release may have ended; extend it "
          "with that limit as a budget, by --{}={}, choose another output, or replace it with "
          "--overwrite",
          result.string(), budget.first, to_text(budget.second));
    }
    upgraded.erase(key);
  }
  return upgraded;
}

/// Revision 1 counted solver.label in the identity that names a state.
std::string get_stored_state_prefix(const Settings& stored) {
  Settings identifying_keys = identity(stored);
  if (get_revision(stored) == 1 && stored.has("solver.label"))
    identifying_keys.set("solver.label", stored.at("solver.label"));
  return hash_state_prefix(identifying_keys);
}

}  // namespace

StateRenames upgrade_points(Ledger& stored, const std::vector<const Settings*>& requested,
                            const std::filesystem::path& result) {
  std::set<Budget> budgets;
  for (const Settings* point : requested) {
    for (const std::string& key : list_former_default_limits(*point))
      budgets.insert(get_budget(*point, key));
  }
  std::vector<Settings> upgraded;
  bool is_current = true;
  for (Index index = 0; index < stored.size(); ++index) {
    upgraded.push_back(upgrade_settings(stored[index], budgets, result));
    is_current = is_current && upgraded.back() == stored[index].settings;
  }
  if (is_current) return {};

  StateRenames renames;
  Ledger earlier = std::exchange(stored, {});
  stored.solver_sources = std::move(earlier.solver_sources);
  for (Index index = 0; index < earlier.size(); ++index) {
    Ledger::Point& source = earlier[index];
    renames[get_stored_state_prefix(source.settings)] =
        has_compatible_state(source.settings) ? state_prefix(upgraded[index]) : "";
    Ledger::Point& target = stored[stored.find_or_add(upgraded[index])];
    target.planned = std::max(target.planned, source.planned);
    target.share = source.share;
    // A point occurs twice if a job was killed after it wrote the upgraded result, which holds all
    // trials, and before it removed the earlier checkpoints.
    if (source.trials.finished() > target.trials.finished())
      target.trials = std::move(source.trials);
  }
  return renames;
}

void upgrade_states(const StateRenames& renames, const std::filesystem::path& directory) {
  if (renames.empty()) return;
  for (const auto& [name, save_count] : saved_states(directory)) {
    const std::size_t prefix_length = name.find('-') + 1;
    const auto found = renames.find(name.substr(0, prefix_length));
    if (found == renames.end()) continue;
    if (found->second.empty()) {
      remove(directory / name);
    } else {
      rename(directory / name, directory / (found->second + name.substr(prefix_length)));
    }
  }
}

}  // namespace phaseline
