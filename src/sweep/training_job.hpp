#pragma once

#include "sweep/job_request.hpp"

namespace phaseline {

/// Trains the input's regressor into its model file, or goes on from the step that file holds. A
/// run that diverges counts as crashed. Collective, and so are its errors.
JobOutcome run_training(const Communicator& world, const JobRequest& request);

/// Checks the input, and gives the path of its model.
std::filesystem::path training_output(const JobRequest& request);

}  // namespace phaseline
