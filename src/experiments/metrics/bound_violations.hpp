#pragma once

#include "core/table.hpp"
#include "experiments/trials.hpp"

namespace phaseline {

/// Returns NAME_violations for each bound NAME on `error` among the `quantities` of a recovery: the
/// number of trials whose error exceeds both the bound and `success_threshold`. The threshold
/// allows for the solver's tolerance, since the bound of a noiseless problem is 0. The count is NaN
/// if no trial has the bound.
Row count_error_bound_violations(const std::vector<Quantity>& quantities, const Trials& trials,
                                 double success_threshold);

}  // namespace phaseline
