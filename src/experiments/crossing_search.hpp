#pragma once

#include <functional>
#include <optional>
#include <span>

#include "experiments/experiment.hpp"
#include "formulas/logistic_fit.hpp"

namespace phaseline {

/// Finds where success crosses 1/2 along one key: once, or at both edges of a window. It sees only
/// positions and outcomes, and accepts trials at any positions.
struct CrossingSearch {
  struct Outcome {
    /// NaN for a trial that the search is to ignore.
    double position;
    /// Absent for a trial that decided nothing.
    std::optional<bool> success;
  };

  enum class Finding : std::uint8_t {
    fitted,
    imprecise,
    separated,
    window,
    none,
    below_half,
    above_half,
    several,
    undecided,
  };
  static constexpr std::array finding_names{"fitted",     "imprecise", "separated",
                                            "window",     "none",      "below_half",
                                            "above_half", "several",   "undecided"};

  struct Verdict {
    Finding finding;
    /// The only crossing, or the lower edge of a window.
    LogisticFit fit = {};
    /// The upper edge of a window.
    std::optional<LogisticFit> second_fit = std::nullopt;
    /// The initial range, extended to every position that was tried.
    double range_low = 0;
    double range_high = 0;
  };

  /// The initial range.
  double low;
  double high;
  /// Whether it searches and fits in the key's logarithm.
  bool logarithmic = false;
  /// Positions are multiples of this, unless it is 0.
  double step = 0;
  /// The half-width of the interval that it stops at: a share of the midpoint, or an amount.
  double precision = 0.02;
  double absolute_precision = 0;
  /// Returns the nearest position at which a trial can run. The search widens its range as far as
  /// this allows. If it is empty, positions are clamped to [`low`, `high`].
  std::function<double(double)> constrain = {};

  /// The round that this trial belongs to. Rounds grow with the trials before them.
  static Range round_of(Index trial);

  /// The round after these whole rounds; none if they settle it. Its positions do not depend on the
  /// precision, so a study with a tighter one continues the same sequence.
  std::vector<Proposal> propose(std::span<const Outcome> outcomes) const;
  /// In the key's units. Undecided trials widen the interval.
  Verdict conclude(std::span<const Outcome> outcomes) const;
};

/// Returns the nearest multiple of `step`, or `position` itself if `step` is 0. The result has few
/// decimal digits, so that the last bits of a fit cannot make two processors choose differently.
double round_position(double position, double step);

}  // namespace phaseline
