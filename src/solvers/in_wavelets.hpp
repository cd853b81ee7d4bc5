#pragma once

#include "solvers/solver.hpp"

namespace phaseline {

/// Makes a solver work on the coefficients of problem.wavelet, if that is set. If there is a
/// `flag`, that must be on too.
Component<Solver> in_wavelets(Component<Solver> solver, const std::string& flag = "");

}  // namespace phaseline
