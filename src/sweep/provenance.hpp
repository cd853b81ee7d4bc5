#pragma once

#include "core/communicator.hpp"
#include "core/table.hpp"

namespace phaseline {

/// The libraries, hosts and time of this run, as root attributes. Collective; whole on the root.
Row describe_run(const Communicator& world);

}  // namespace phaseline
