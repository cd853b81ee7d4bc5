#pragma once

#include <cmath>
#include <numbers>

#include "core/errors.hpp"
#include "core/settings.hpp"

namespace phaseline {

/// The example of Colbrook, Antun and Hansen (2022) in which no method reaches K digits.
/// The first row (c, c) has two neighbours that agree with it to any number of bits, and whose
/// least l1 solutions are 3 10^-K apart. Returns c.
inline double barrier_entry(const Settings& settings) {
  if (!settings.has("operator.name") || settings.text("operator.name") != "barrier")
    throw SettingError("operator.name", "the signal barrier needs the operator barrier");
  if (settings.integer("problem.N") != settings.integer("problem.m") + 1)
    throw SettingError("problem.m", "barrier needs m = N - 1, as in N = 22 and m = 21");
  return std::numbers::sqrt2 * std::pow(10, settings.real("operator.digits")) / 3;
}

}  // namespace phaseline
