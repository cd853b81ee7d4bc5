#pragma once

#include "sweep/job_request.hpp"

namespace phaseline {

/// Joins the shards that lie beside `request.input`, the whole study's output, into that file. It
/// counts as stopped while any is missing or unfinished. Throws InputError for shards that overlap
/// or are of different plans, and for an output that holds trials which they lack.
JobOutcome merge_shards(const JobRequest& request);

}  // namespace phaseline
