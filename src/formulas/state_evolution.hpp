#pragma once

#include <vector>

#include "core/index.hpp"
#include "formulas/l1_curve.hpp"

namespace phaseline {

/// The nonzero entries of a signal: each modulus, with the share of all N entries that have it.
struct Atom {
  double modulus;
  double share;
};

/// E |shrink(mean + Z, alpha) - mean|^2, where each real of Z is standard normal.
double soft_threshold_risk(double mean, double alpha, Coefficients coefficients);

/// The relative l2 error of AMP after 1, 2, ... iterations, for large N and no noise (Donoho,
/// Maleki and Montanari, 2009). It ends early once it settles, or falls below `floor`.
std::vector<double> amp_state_evolution(const std::vector<Atom>& signal, double delta, double alpha,
                                        Coefficients coefficients, Index iterations, double floor);

}  // namespace phaseline
