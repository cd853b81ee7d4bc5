#pragma once

#include <map>
#include <string>

#include "core/settings.hpp"

namespace phaseline {

/// Returns the keys that nothing reads at `point`, each with the setting that makes it so, such as
/// "signal.name = file". A key that has no value at `point` can be among them, as the one that a
/// transition varies has none.
std::map<std::string, std::string> find_unread_keys(const Settings& point);

}  // namespace phaseline
