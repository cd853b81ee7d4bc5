#pragma once

#include <string>

#include "core/communicator.hpp"

namespace phaseline {

inline constexpr double gibibyte = 1024.0 * 1024 * 1024;

/// What this node and the control group of this process leave for all of its ranks.
double available_memory();

/// The bytes that every rank can count on: its share of what its node and its control group
/// (SLURM's --mem, a container's limit) allow, within its own ulimit. Collective.
double memory_per_rank(const Communicator& ranks);

/// Such as "1.5 GiB".
std::string format_bytes(double bytes);

}  // namespace phaseline
