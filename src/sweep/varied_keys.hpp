#pragma once

#include <string>

#include "sweep/study.hpp"

namespace phaseline {

// A curve along a key that nothing reads is flat, and would pass for a measurement.

/// Throws SettingError if nothing reads the key that the transition at `point` varies, or any key
/// that follows it.
void validate_open_key(const Settings& point);

/// Throws InputError if two points differ only in a key that nothing in the study reads.
void validate_swept_keys(const std::vector<GridPoint>& points, const std::string& input_name);

}  // namespace phaseline
