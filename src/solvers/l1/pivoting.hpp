#pragma once

#include "solvers/solver.hpp"

namespace phaseline {

/// Basis pursuit by an exact active-set method. It reads A's columns, and runs on one rank.
std::unique_ptr<Iteration> start_pivoting(const Observation& observation, Coefficients coefficients,
                                          double tolerance);

/// Of any method that pivots on the columns of A.
Demand pivoting_demand(const ProblemSize& size);

/// Whether to pivot, for a key that says "auto", `own_name` or the name of a matrix-free method
/// whose cost is `alternative`. Throws SettingError if it asks for pivoting where there can be
/// none.
bool chooses_pivoting(const Settings& settings, const std::string& key, const std::string& own_name,
                      const ProblemSize& size, double alternative);

}  // namespace phaseline
