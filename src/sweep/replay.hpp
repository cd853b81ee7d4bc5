#pragma once

#include <filesystem>
#include <string>

#include "core/communicator.hpp"

namespace phaseline {

/// Reruns the trial in one row of a result's /trials, and writes its arrays to `output`.
/// Returns lines that set its values beside the stored ones. All ranks share the trial.
std::string replay(const Communicator& world, const std::filesystem::path& result, Index row,
                   const std::filesystem::path& output, bool runs_command);

}  // namespace phaseline
