#pragma once

#include "experiments/outcome_pattern.hpp"
#include "formulas/crossing_posterior.hpp"

namespace phaseline {

/// One crossing of 1/2, and the trials on either side of it. Everything is in search coordinates.
class Crossing {
 public:
  /// `counts` has at least two positions. The crossing lies in [`low`, `high`].
  Crossing(OutcomeCounts counts, bool rises, double low, double high);

  bool is_rising() const { return rises_; }
  double get_trial_count() const;
  /// Returns how undecided trials are counted at the ends of the interval: as failures and as
  /// successes, or only `nullopt` if none bears on this crossing.
  std::vector<std::optional<bool>> get_imputations() const;

  /// Undecided trials count as `imputed`, or are left out.
  CrossingPosterior compute_posterior(std::optional<bool> imputed) const;
  /// Returns the maximum-likelihood curve, which has no midpoint if the fit fails or runs in the
  /// wrong direction.
  LogisticFit fit_curve(std::optional<bool> imputed) const;

 private:
  std::vector<Tally> get_tallies(std::optional<bool> imputed) const;

  std::vector<OutcomeCount> counts_;
  bool rises_;
  double low_;
  double high_;
};

}  // namespace phaseline
