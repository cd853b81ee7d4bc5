#pragma once

#include <optional>
#include <vector>

#include "core/settings.hpp"

// The user's sampling mask, operator.mask. As in NumPy, its axes align with the signal's last ones,
// and it is repeated along each axis where it has a side of 1 or none.
namespace phaseline {

/// Returns the settings that the mask fixes. The signal's shape is problem.shape if `files` has
/// that, or else follows from data.shape, the shape of a k-space, or else is the mask's own.
Settings read_mask_facts(const Settings& files);

/// Returns the mask, broadcast to problem.shape and in row-major order.
std::vector<double> read_mask(const Settings& settings);

/// Returns how many arrays of the sides `signal` make up one of the sides `stack`, or nothing if
/// `signal` is not the end of `stack`. Sides of 1 are ignored.
std::optional<Index> count_stacked_arrays(std::vector<Index> stack, std::vector<Index> signal);

}  // namespace phaseline
