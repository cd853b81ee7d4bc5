#pragma once

#include "core/communicator.hpp"
#include "sweep/trial_states.hpp"

namespace phaseline {

/// Runs the trials that the coordinator on the root of `ranks` assigns, until it dismisses us.
/// Each `group_size` consecutive ranks are one worker, and the first of them speaks for it.
/// Collective.
void work(const Communicator& ranks, int group_size, const StateStore& states);

}  // namespace phaseline
