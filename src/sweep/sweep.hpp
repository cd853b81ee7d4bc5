#pragma once

#include "sweep/job_request.hpp"

namespace phaseline {

/// Runs a study or resumes it, and writes its result. Collective, and so are its errors.
JobOutcome run_sweep(const Communicator& world, const JobRequest& request);

}  // namespace phaseline
