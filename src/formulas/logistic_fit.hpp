#pragma once

#include <cmath>
#include <vector>

#include "formulas/intervals.hpp"

namespace phaseline {

/// At equal variance, the logistic curve is this many times as steep in the middle as the normal
/// one.
inline constexpr double logistic_steepness = 1.137;

struct Tally {
  double position;
  double successes;
  double failures;
};

/// A logistic curve of success against position, by maximum likelihood, with profile-likelihood
/// intervals.
struct LogisticFit {
  /// Where it crosses 1/2. NaN if all trials agree, or the curve is flat.
  Estimate midpoint{NAN, -HUGE_VAL, HUGE_VAL};
  /// One standard deviation of the logistic law.
  Estimate width{NAN, 0, HUGE_VAL};
  bool rises = false;
  /// No failure lies among the successes, so the likelihood has no maximum. The midpoint is then
  /// interpolated between the positions on either side, its interval includes both, and the width
  /// is NaN.
  bool separated = false;
  /// Where the curve levels off: at 0 and 1, unless the trials clearly say otherwise.
  double floor = 0;
  double ceiling = 1;
};

/// The positions must be distinct and rising.
LogisticFit fit_logistic(std::vector<Tally> tallies);

}  // namespace phaseline
