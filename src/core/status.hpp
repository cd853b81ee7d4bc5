#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace phaseline {

/// How a solve or a trial ended. The numbers are stored in results: only ever append.
enum class Status : std::int8_t {
  pending = -1,  // not run yet, and never stored
  ok,
  iteration_limit,
  stalled,
  diverged,
  undecided,
  crashed,
  time_limit,
  infeasible,  // no x satisfies the constraints
};

inline constexpr std::array<std::string_view, 8> status_names = {
    "ok",        "iteration_limit", "stalled",    "diverged",
    "undecided", "crashed",         "time_limit", "infeasible"};

/// Whether the trial says anything about success or failure.
inline bool is_decided(Status status) {
  return status != Status::pending && status != Status::undecided && status != Status::crashed;
}

}  // namespace phaseline
