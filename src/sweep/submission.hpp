#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/index.hpp"

namespace phaseline {

/// What a study is expected to take.
struct Workload {
  double trial_count;
  double core_seconds;
  /// The longest chain of trials that must run one after another, on one core.
  double critical_path_seconds;
  Index ranks_per_trial;
  double bytes_per_rank;
  /// The user's memory_per_rank; infinite if it is not set.
  double max_bytes_per_rank;
};

/// What a job asks SLURM for, and how many times it is expected to.
struct Allocation {
  Index ranks;
  Index ranks_per_trial;
  Index minutes;
  Index mebibytes_per_rank;
  Index count;
};

/// Chooses the ranks that end the study in about an hour, within what queues allow.
Allocation choose_allocation(const Workload& work);

/// Returns a line for the shell that submits `run ARGUMENTS` to SLURM, with the job scripts that
/// belong to `binary`.
std::string format_submission(const Allocation& allocation, const std::filesystem::path& binary,
                              const std::vector<std::string>& arguments);

}  // namespace phaseline
