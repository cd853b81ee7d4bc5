#pragma once

#include "solvers/dictionary/factorisation.hpp"

// Descent. A round starts and ends with a renewed working set. Collective.
namespace phaseline {

/// With the atoms held. Returns the relative gap.
double coding_round(Factorisation& state, double tolerance);

/// Descends in both factors on the working set as it is.
void alternate(Factorisation& state, double tolerance);

/// That, and a renewal. Returns the relative gap in R or the relative fall of the objective,
/// whichever is larger.
double learning_round(Factorisation& state, double tolerance);

/// For each atom, the shift of its frame that would take in the most energy, were it longer. It is
/// zero unless that gains more than the relative `tolerance`.
std::vector<Shift> centring_shifts(const Factorisation& state, double tolerance);

/// Applies the shifts, and refits the atoms. Returns false if all are zero.
bool apply_shifts(Factorisation& state, const std::vector<Shift>& shifts, double tolerance);

}  // namespace phaseline
