#pragma once

#include "experiments/experiment.hpp"

// The two ways to find a transition.
namespace phaseline {

/// Why certificates cannot give this one; empty if they can.
std::string obstacle_to_certificates(const Settings& settings);
/// Returns a key that the user set and that only a run of the solver can honor, such as
/// solver.tolerance, or an empty string if there is none.
std::string find_uncertifiable_key(const Settings& settings);
/// Each trial finds its own threshold in k, with a certificate on either side.
std::unique_ptr<Experiment> certified_transition(const Settings& settings);
/// Each trial runs the solver at one value of the key, and a curve is fitted to the outcomes.
std::unique_ptr<Experiment> fitted_transition(const Settings& settings);

}  // namespace phaseline
