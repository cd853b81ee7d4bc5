#pragma once

#include "solvers/greedy/greedy_solver.hpp"

namespace phaseline {

/// Takes so many steps of CoSaMP from x, for what the observation's y holds at that time.
std::function<void(Vector& x)> cosamp_steps(const Observation& observation, Index k, int steps);

}  // namespace phaseline
