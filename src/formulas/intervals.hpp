#pragma once

#include <span>
#include <vector>

#include "core/index.hpp"

namespace phaseline {

/// A value with its 95% confidence interval. The value is NaN where the data give none.
struct Estimate {
  double value;
  double low;
  double high;
};

/// Clopper and Pearson (1934). Undecided trials stay out of the value; the lower end counts them
/// as failures and the upper end as successes.
Estimate proportion(Index successes, Index failures, Index undecided);

/// Between order statistics, so for any distribution; unbounded below six values.
/// `missing` values, which could lie anywhere, widen it.
Estimate median(std::vector<double> values, Index missing);

/// The same for quantities that are never negative, where all of `count` but the values that are
/// not NaN are missing.
Estimate median_of_known(std::vector<double> values, Index count);

/// Student's interval for the mean of `count` values with this sum and sum of squared deviations.
Estimate mean(double count, double sum, double deviations);
Estimate mean(std::span<const double> values);

/// Bonett (2006), which allows for the sample's kurtosis.
Estimate standard_deviation(std::span<const double> values);

/// How far a success rate over `trials` strays from 1/2, 95% of the time.
double half_rate_margin(Index trials);

/// Where the share of `thresholds` that reach k, interpolated linearly between whole k, falls
/// through `level`. Infinite for a level outside (0, 1).
double level_crossing(std::span<const double> sorted_thresholds, double level);

}  // namespace phaseline
