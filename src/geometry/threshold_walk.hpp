#pragma once

#include "geometry/certificate.hpp"

namespace phaseline {

/// Finds the threshold exactly, from A's columns, on one rank. `guess` only saves time.
/// A side whose certificate does not check is left open.
Threshold walk_to_threshold(const RecoveryQuestion& question, double guess);

}  // namespace phaseline
