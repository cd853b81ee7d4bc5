#pragma once

#include <algorithm>
#include <utility>

#include "experiments/crossing_estimate.hpp"
#include "experiments/search_scale.hpp"

namespace phaseline {

/// Estimates one crossing, and positions the trials that refine it.
class Refinement {
 public:
  using Finding = CrossingSearch::Finding;

  Refinement(const CrossingSearch& search, const Crossing& crossing)
      : search_(search), scale_(search), crossing_(crossing) {
    for (const std::optional<bool> imputed : crossing.get_imputations())
      posteriors_.emplace_back(imputed, crossing.compute_posterior(imputed));
  }

  /// A necessary condition for any finding but `imprecise`, which takes no fit.
  bool may_be_precise() const {
    return crossing_.get_trial_count() >= min_trials_per_crossing &&
           std::ranges::all_of(posteriors_, [&](const auto& entry) {
             return is_precise(entry.second.estimate_midpoint(), true);
           });
  }

  /// Returns the fit in search coordinates, with its finding. Without `needs_width`, the width's
  /// interval is only the profile interval, which saves time.
  std::pair<Finding, LogisticFit> estimate(bool needs_width) const {
    const bool has_undecided = posteriors_.size() > 1;
    LogisticFit fit = fit_with(
        std::nullopt,
        has_undecided ? crossing_.compute_posterior(std::nullopt) : posteriors_.front().second,
        needs_width);
    bool are_extremes_precise = true;
    std::vector<double> medians;
    for (std::size_t i = 0; has_undecided && i < posteriors_.size(); ++i) {
      const LogisticFit extreme =
          fit_with(posteriors_[i].first, posteriors_[i].second, needs_width);
      fit.midpoint = compute_hull(fit.midpoint, extreme.midpoint);
      fit.width = compute_hull(fit.width, extreme.width);
      are_extremes_precise &= is_precise(extreme.midpoint, extreme.separated);
      medians.push_back(posteriors_[i].second.get_quantile(0.5));
    }
    if (may_be_precise() && is_precise(fit.midpoint, fit.separated))
      return {fit.separated ? Finding::separated : Finding::fitted, fit};
    // Where undecided trials make up most of the interval, the decided ones are a biased sample.
    if (has_undecided &&
        std::abs(medians[1] - medians[0]) > (fit.midpoint.high - fit.midpoint.low) / 2) {
      fit.midpoint.value = fit.width.value = std::nan("");
      if (are_extremes_precise && may_be_precise()) return {Finding::undecided, fit};
    }
    return {Finding::imprecise, fit};
  }

  /// Most trials go to quantiles of the posterior. A falling share goes to either side, for the
  /// slope and the plateaus. Successive values of `turn` alternate between the imputations.
  void choose_positions(Index count, Index turn, std::vector<double>& positions) const {
    const CrossingPosterior& posterior = posteriors_[turn % std::ssize(posteriors_)].second;
    const auto [median, low, high] = posterior.estimate_midpoint();
    const double trial_count = crossing_.get_trial_count();
    const double share = std::min(0.125, 1.5 / std::sqrt(trial_count));
    const Index side_count = std::max<Index>(1, std::lround(share * static_cast<double>(count)));
    // Trials farther out would shift the midpoint of a curve that is far from logistic.
    const double offset = 0.7 * posterior.compute_typical_width();
    for (const double side : {std::min(low, median - offset), std::max(high, median + offset)})
      positions.insert(positions.end(), side_count, get_distinct_position(median, side));
    // Each distinct position costs a rank a new set-up, so later rounds have only three.
    const Index middle_count = count - 2 * side_count;
    const Index quantile_count = trial_count < min_trials_per_crossing ? middle_count : 3;
    std::vector<double> quantiles;
    for (Index i = 1; i <= quantile_count; ++i) {
      quantiles.push_back(scale_.to_valid_position(posterior.get_quantile(
          static_cast<double>(i) / static_cast<double>(quantile_count + 1))));
    }
    append_evenly(quantiles, middle_count, positions);
  }

 private:
  /// The trials that it takes to stop on an interval.
  static constexpr double min_trials_per_crossing = 96;

  static Estimate compute_hull(const Estimate& estimate, const Estimate& other) {
    return {estimate.value, std::min(estimate.low, other.low), std::max(estimate.high, other.high)};
  }

  /// An interval is also precise if it may be a `bracket` that no further position can narrow.
  bool is_precise(const Estimate& interval, bool bracket) const {
    const double half_width =
        (scale_.to_position(interval.high) - scale_.to_position(interval.low)) / 2;
    return half_width <= std::max(search_.precision * std::abs(scale_.to_position(interval.value)),
                                  search_.absolute_precision) ||
           (bracket && scale_.count_valid_positions(interval) < 2);
  }

  /// The profile interval holds near the best curve, and the credible interval also covers the
  /// other local maxima of the likelihood. The reported interval contains both.
  LogisticFit fit_with(std::optional<bool> imputed, const CrossingPosterior& posterior,
                       bool needs_width) const {
    LogisticFit fit = crossing_.fit_curve(imputed);
    const Estimate credible = posterior.estimate_midpoint();
    const Estimate credible_width =
        needs_width && !fit.separated ? posterior.estimate_width() : fit.width;
    fit.width = compute_hull(fit.width, credible_width);
    double& value = fit.midpoint.value;
    if (std::isnan(value)) {
      fit.midpoint = compute_hull(credible, fit.separated ? fit.midpoint : credible);
    } else if (scale_.count_valid_positions(credible) > 0 || value < credible.low - search_.step ||
               value > credible.high + search_.step) {
      // Between two adjacent positions, the posterior would only reflect its prior.
      fit.midpoint = compute_hull(fit.midpoint, credible);
      if (value < posterior.get_quantile(0.1) || value > posterior.get_quantile(0.9)) {
        value = credible.value;
        fit.width.value = credible_width.value;
      }
    }
    return fit;
  }

  /// Returns the valid position for `side`, moved outward until it differs from that for `center`.
  double get_distinct_position(double center, double side) const {
    const double excluded = scale_.to_valid_position(center);
    double position = scale_.to_valid_position(side);
    for (double offset = side - center;
         position == excluded && offset != 0 && std::abs(offset) < scale_.get_initial_span();
         offset *= 1.5) {
      position = scale_.to_valid_position(center + offset);
    }
    return position;
  }

  const CrossingSearch& search_;
  SearchScale scale_;
  const Crossing& crossing_;
  /// One for each imputation of the undecided trials.
  std::vector<std::pair<std::optional<bool>, CrossingPosterior>> posteriors_;
};

}  // namespace phaseline
