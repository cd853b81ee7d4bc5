#pragma once

#include <filesystem>
#include <map>
#include <vector>

#include "sweep/ledger.hpp"

namespace phaseline {

/// Maps the file name prefix of a point's saved trial states to the one after an upgrade, or to an
/// empty string if this code cannot continue those states.
using StateRenames = std::map<std::string, std::string>;

/// Gives the points of `stored`, which was read from `result`, the settings that this behavior
/// revision has for the same trials. `requested` holds the points that will join them. Throws
/// InputError if this revision would give a stored trial another outcome. It writes no file.
StateRenames upgrade_points(Ledger& stored, const std::vector<const Settings*>& requested,
                            const std::filesystem::path& result);

/// Renames or removes the saved trial states in `directory`.
void upgrade_states(const StateRenames& renames, const std::filesystem::path& directory);

}  // namespace phaseline
