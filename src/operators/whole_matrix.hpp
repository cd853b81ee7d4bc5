#pragma once

#include "operators/operator.hpp"

namespace phaseline {

/// All of A's columns on every rank, as a real matrix on the reals of x and y, column-major.
std::vector<double> whole_real_matrix(const Operator& A);

}  // namespace phaseline
