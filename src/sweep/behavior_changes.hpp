#pragma once

#include <string>
#include <vector>

#include "core/settings.hpp"
#include "experiments/trials.hpp"

namespace phaseline {

/// Every point of a study, model and solution stores the behavior revision that computed it, under
/// `revision_key`. Increment it with any change that alters the outcome of a trial for the same
/// settings, and describe that change in behavior_changes.cpp and in CHANGELOG.md.
inline constexpr Index behavior_revision = 2;
inline constexpr const char* revision_key = "revision";

/// Release 0.1.0 stored none, which is revision 1.
inline Index get_revision(const Settings& point) {
  return point.has(revision_key) ? point.integer(revision_key) : 1;
}

/// Describes a change since the revision of `stored` that can give its `trials` another outcome.
/// Returns an empty string if there is none.
std::string find_behavior_change(const Settings& stored, const Trials& trials);

/// Whether this code can continue a trial state that the revision of `stored` saved.
bool has_compatible_state(const Settings& stored);

/// Returns the keys of `stored` that hold a limit which revision 1 wrote as a default. Since
/// revision 2 these keys have no default, and a value is a budget.
std::vector<std::string> list_former_default_limits(const Settings& stored);

/// Returns `stored` without those keys.
Settings without_former_default_limits(Settings stored);

/// Whether the `trials` of `stored` may have had another outcome without the limit that `key` set.
bool depends_on_limit(const Settings& stored, const std::string& key, const Trials& trials);

}  // namespace phaseline
