#pragma once

#include "geometry/certificate.hpp"

namespace phaseline {

struct SearchPlan {
  /// The first k to probe, and the first stride away from it.
  Index start;
  Index stride;
  /// The search ends once failed - recovered is at most this.
  Index resolution;
  /// For one probe.
  Index most_products;

  /// Straddles the Gaussian threshold `guess`, since probes nearest the threshold cost most.
  static SearchPlan around(double guess, Index resolution, Index most_products);
};

/// Brackets the threshold from products alone, on any group and field. Collective.
Threshold search_for_threshold(const RecoveryQuestion& question, const OperatorTraits& traits,
                               const SearchPlan& plan, Bookmark* bookmark = nullptr);

Demand search_demand(const ProblemSize& size, const SearchPlan& plan);

}  // namespace phaseline
