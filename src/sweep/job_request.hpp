#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/communicator.hpp"
#include "io/input_file.hpp"

namespace phaseline {

/// What `run`, `train` and `solve` are asked to do.
struct JobRequest {
  std::filesystem::path input;
  std::vector<Entry> overrides;
  /// Discards what the output holds.
  bool overwrite = false;
  /// Continues work that another version of the code began.
  bool allow_new_code = false;
  /// "I/N", or empty for the whole study.
  std::string shard = {};
};

struct JobOutcome {
  /// Work is left because of a stop.
  bool stopped = false;
  Index crashed = 0;
  /// The right-hand sides of `solve` that have no solution, for any reason.
  Index unsolved_count = 0;
  /// For the user; on the root alone.
  std::string report;
};

}  // namespace phaseline
