#include "experiments/crossing_estimate.hpp"

#include <algorithm>
#include <cmath>

namespace phaseline {
namespace {

/// `side` runs outward from a crossing, and should have the outcome `success`. Undecided trials
/// beyond its first significant segment cannot move that crossing, so they are dropped.
void drop_remote_undecided(std::span<OutcomeCount> side, bool success) {
  if (const std::optional<Segment> segment = find_first_segment(side, success)) {
    for (OutcomeCount& count : side.subspan(segment->last + 1)) count.undecided = 0;
  }
}

}  // namespace

Crossing::Crossing(OutcomeCounts counts, bool rises, double low, double high)
    : counts_(counts.begin(), counts.end()), rises_(rises), low_(low), high_(high) {
  if (get_imputations().size() == 1) return;
  const std::size_t cut = find_best_step(counts, rises).cut;
  drop_remote_undecided(std::span(counts_).subspan(cut), rises);
  const std::span before = std::span(counts_).first(cut);
  std::ranges::reverse(before);
  drop_remote_undecided(before, !rises);
  std::ranges::reverse(before);
}

double Crossing::get_trial_count() const {
  double total = 0;
  for (const OutcomeCount& count : counts_) total += count.get_total();
  return total;
}

std::vector<std::optional<bool>> Crossing::get_imputations() const {
  if (std::ranges::all_of(counts_, [](const OutcomeCount& count) { return count.undecided == 0; }))
    return {std::nullopt};
  return {false, true};
}

std::vector<Tally> Crossing::get_tallies(std::optional<bool> imputed) const {
  std::vector<Tally> tallies;
  tallies.reserve(counts_.size());
  for (const OutcomeCount& count : counts_) {
    tallies.push_back({count.coordinate, count.successes + (imputed == true ? count.undecided : 0),
                       count.failures + (imputed == false ? count.undecided : 0)});
  }
  return tallies;
}

CrossingPosterior Crossing::compute_posterior(std::optional<bool> imputed) const {
  std::vector<Tally> tallies = get_tallies(imputed);
  if (!rises_) {
    for (Tally& tally : tallies) std::swap(tally.successes, tally.failures);
  }
  return {std::move(tallies), low_, high_};
}

LogisticFit Crossing::fit_curve(std::optional<bool> imputed) const {
  std::vector<Tally> tallies = get_tallies(imputed);
  std::erase_if(tallies, [](const Tally& tally) { return tally.successes + tally.failures == 0; });
  LogisticFit fit;
  try {
    fit = fit_logistic(std::move(tallies));
  } catch (const std::exception&) {
    // A root finder failed on degenerate outcomes. The posterior still gives an estimate.
    return {.rises = rises_};
  }
  if (fit.rises != rises_) fit = {.rises = rises_};
  for (const auto end : {&Estimate::low, &Estimate::high})
    fit.midpoint.*end = std::clamp(fit.midpoint.*end, low_, high_);
  return fit;
}

}  // namespace phaseline
