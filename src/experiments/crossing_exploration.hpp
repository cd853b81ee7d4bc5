#pragma once

#include <map>
#include <utility>

#include "experiments/crossing_estimate.hpp"
#include "experiments/search_scale.hpp"

namespace phaseline {

/// The stage of a search that has found no crossing. It widens the range, fills the largest gaps,
/// and repeats trials around every outcome that differs from the majority.
class Exploration {
 public:
  using Finding = CrossingSearch::Finding;

  Exploration(const CrossingSearch& search, OutcomeCounts counts)
      : search_(search), scale_(search), counts_(counts) {
    for (const OutcomeCount& count : counts) {
      total_.successes += count.successes;
      total_.failures += count.failures;
      total_.undecided += count.undecided;
    }
    majority_ = total_.get_lead(true) > 0;
    for (const double sign : {-1.0, 1.0}) {
      const OutcomeCount& end = sign < 0 ? counts.front() : counts.back();
      if (end.position <= 0 || end.undecided == end.get_total()) continue;
      const double factor = std::pow(search.logarithmic ? 1e8 : 8, sign);
      const double next = scale_.to_valid_position(scale_.to_coordinate(end.position * factor));
      if (sign * (next - end.position) > 0) extensions_.emplace_back(end.position, next);
    }
    candidate_ = find_candidate();
  }

  Finding get_finding() const {
    if (total_.get_total() < min_trials_without_crossing || !extensions_.empty() || candidate_)
      return Finding::imprecise;
    // Undecided trials may hide a crossing.
    std::vector<OutcomeCount> imputed(counts_.begin(), counts_.end());
    for (OutcomeCount& count : imputed)
      (majority_ ? count.failures : count.successes) += std::exchange(count.undecided, 0);
    if (find_first_segment(imputed, !majority_)) return Finding::undecided;
    if (total_.get_count(!majority_) == 0) return Finding::none;
    return majority_ ? Finding::above_half : Finding::below_half;
  }

  /// Returns no positions once the exploration is complete.
  std::vector<double> choose_positions(Index count) const {
    // A logarithmic range spans many decades, and a window often only one.
    const bool is_covered =
        total_.get_total() >= min_trials_without_crossing * (search_.logarithmic ? 2 : 1);
    std::vector<double> positions;
    if (is_covered && get_finding() != Finding::imprecise) return positions;
    if (candidate_) {
      const bool takes_all =
          counts_[*candidate_].get_lead(majority_) <= 0 || (is_covered && extensions_.empty());
      append_evenly(get_neighborhood(*candidate_), takes_all ? count : count / 2, positions);
    }
    const Index rung_count = std::min<Index>(4, count - std::ssize(positions));
    for (const auto& [end, next] : extensions_) {
      const Index rungs = rung_count / std::ssize(extensions_);
      for (Index rung = 1; rung <= rungs; ++rung) {
        const double fraction = static_cast<double>(rung) / static_cast<double>(rungs);
        positions.push_back(
            scale_.to_valid_position(scale_.to_coordinate(end * std::pow(next / end, fraction))));
      }
    }
    fill_gaps(count, positions);
    return positions;
  }

 private:
  /// The trials that it takes to report that nothing crosses.
  static constexpr double min_trials_without_crossing = 64;
  /// Around an isolated outcome, gaps are bisected down to this fraction of the initial range.
  static constexpr double min_relative_gap = 1.0 / 256;

  /// Returns the middle of the gap between two adjacent indices, unless that gap is too small.
  std::optional<double> split_gap(std::size_t left, std::size_t right) const {
    const double gap = counts_[right].coordinate - counts_[left].coordinate;
    if (gap <= min_relative_gap * scale_.get_initial_span()) return std::nullopt;
    return scale_.bisect(counts_[left].position, counts_[right].position);
  }

  std::size_t get_previous(std::size_t index) const { return index > 0 ? index - 1 : 0; }
  std::size_t get_next(std::size_t index) const { return std::min(index + 1, counts_.size() - 1); }

  std::vector<double> get_neighborhood(std::size_t i) const {
    return {split_gap(get_previous(i), i).value_or(counts_[get_previous(i)].position),
            counts_[i].position, counts_[i].position,
            split_gap(i, get_next(i)).value_or(counts_[get_next(i)].position)};
  }

  /// Returns the index that is most likely to lie in or beside a window that has not been found.
  std::optional<std::size_t> find_candidate() const {
    std::optional<std::size_t> best;
    double max_score = 0;
    for (std::size_t i = 0; i < counts_.size(); ++i) {
      const double exceptions = counts_[i].get_count(!majority_);
      const double total = counts_[i].get_total();
      const double score = (exceptions + 1) / (total + 2) + 0.5 / std::sqrt(total);
      if (exceptions == 0 || score <= max_score) continue;
      const bool is_refuted = compute_majority_evidence(total - exceptions, total) >= 3;
      if (is_refuted && !split_gap(get_previous(i), i) && !split_gap(i, get_next(i))) continue;
      best = i;
      max_score = score;
    }
    return best;
  }

  /// Bisects the largest gaps of the initial range until there are `count` positions. Without a
  /// gap, it repeats the positions that have the fewest trials.
  void fill_gaps(Index count, std::vector<double>& positions) const {
    std::multimap<double, std::pair<double, double>, std::greater<>> gaps;
    const auto add_gap = [&](double low, double high) {
      // Single precision orders equal gaps by position, whatever their rounding errors.
      gaps.emplace(static_cast<float>(scale_.to_coordinate(high) - scale_.to_coordinate(low)),
                   std::pair(low, high));
    };
    for (std::size_t i = 1; i < counts_.size(); ++i) {
      if (counts_[i].position > search_.low && counts_[i - 1].position < search_.high)
        add_gap(counts_[i - 1].position, counts_[i].position);
    }
    while (std::ssize(positions) < count && !gaps.empty()) {
      const auto [low, high] = gaps.extract(gaps.begin()).mapped();
      if (const std::optional<double> middle = scale_.bisect(low, high)) {
        positions.push_back(*middle);
        add_gap(low, *middle);
        add_gap(*middle, high);
      }
    }
    for (std::vector<OutcomeCount> planned(counts_.begin(), counts_.end());
         std::ssize(positions) < count;) {
      const auto least = std::ranges::min_element(planned, {}, &OutcomeCount::get_total);
      positions.push_back(least->position);
      ++least->undecided;
    }
  }

  const CrossingSearch& search_;
  SearchScale scale_;
  OutcomeCounts counts_;
  OutcomeCount total_{};
  bool majority_ = false;
  /// For each end of the range that can be widened: its position, and the next one.
  std::vector<std::pair<double, double>> extensions_;
  std::optional<std::size_t> candidate_;
};

}  // namespace phaseline
