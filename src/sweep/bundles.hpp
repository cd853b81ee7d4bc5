#pragma once

#include "sweep/ledger.hpp"

namespace phaseline {

/// Points that differ only in their solvers, and lack the same trials, run as one bundle, so that
/// each instance is drawn once. That changes no result.
class Bundles {
 public:
  /// Points with fewer trials than `workers` stay apart, to keep all of those busy.
  Bundles(const Ledger& ledger, const std::vector<Stretch>& outstanding, int workers);

  /// The members, `point` first; none if another point leads its bundle.
  const std::vector<Index>& led_by(Index point) const { return members_[point]; }
  /// What a trial of each leader's bundle costs.
  std::vector<double> costs(const std::vector<double>& point_costs) const;

 private:
  std::vector<std::vector<Index>> members_;
};

}  // namespace phaseline
