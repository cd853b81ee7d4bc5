#include "experiments/metrics/bound_violations.hpp"

#include <algorithm>
#include <cmath>

namespace phaseline {

Row count_error_bound_violations(const std::vector<Quantity>& quantities, const Trials& trials,
                                 double success_threshold) {
  // Flows work in single precision, and a bound can be attained.
  constexpr double rounding_factor = 1 + 1e-4;
  const std::vector<double> errors =
      trials.decided(std::ranges::find(quantities, "error", &Quantity::name) - quantities.begin());
  Row row;
  for (std::size_t column = 0; column < quantities.size(); ++column) {
    if (!quantities[column].name.starts_with("error_bound")) continue;
    const std::vector<double> bounds = trials.decided(column);
    Index violation_count = 0;
    for (std::size_t i = 0; i < errors.size(); ++i) {
      if (errors[i] > rounding_factor * bounds[i] && errors[i] > success_threshold)
        ++violation_count;
    }
    const bool has_bound = !std::ranges::all_of(bounds, [](double x) { return std::isnan(x); });
    row.emplace_back(quantities[column].name + "_violations",
                     has_bound ? static_cast<double>(violation_count) : std::nan(""));
  }
  return row;
}

}  // namespace phaseline
