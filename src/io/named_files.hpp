#pragma once

#include <string>
#include <vector>

#include "core/settings.hpp"

// The files that a study reads, and the commands that it runs. Each such key has a checksum beside
// it in the settings, so that no result mixes two versions of a file.
namespace phaseline {

inline std::string checksum_key(const std::string& key) { return key + "_checksum"; }
/// Where a command runs.
inline std::string folder_key(const std::string& key) { return key + "_folder"; }

/// The keys of a point that have a checksum.
std::vector<std::string> file_keys(const Settings& settings);

/// Split as a shell would split it, but with nothing expanded.
std::vector<std::string> command_words(const std::string& command);

/// Of the file that `key` names, or of those among a command's arguments. Throws InputError,
/// also if the former is a damaged HDF5 file.
std::string checksum(const Settings& settings, const std::string& key);

/// Returns the key's value. Throws InputError if its files no longer have the stored checksum.
const std::string& check_unchanged(const Settings& settings, const std::string& key);

}  // namespace phaseline
