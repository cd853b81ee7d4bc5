#pragma once

#include "sweep/store.hpp"
#include "sweep/study.hpp"

namespace phaseline {

/// Throws InputError, naming the key, unless `study` only adds to the stored one: more trials,
/// other values on an axis, or other solvers.
void refuse_if_different(const Ledger& stored, const Study& study);

/// Whether `study` gives a stored point another solver.label.
bool changes_labels(const Ledger& stored, const Study& study);

/// Such as "seed = 1, not 2"; empty if the two have the same identity.
std::string first_difference(const Settings& stored, const Settings& requested);

/// Makes the ledger's plan the study's. Stored points that the study leaves out keep their trials
/// and get no more; those with none are dropped. Returns the places of the study's points.
std::vector<Index> adopt_plan(Ledger& ledger, const Study& study);

}  // namespace phaseline
