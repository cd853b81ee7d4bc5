#pragma once

#include "sweep/job_request.hpp"

namespace phaseline {

/// Reconstructs from each of the input's measurement vectors. The ranks take whole vectors in turn,
/// or share a single one. Collective, and so are its errors.
JobOutcome run_solving(const Communicator& world, const JobRequest& request);

}  // namespace phaseline
