#pragma once

#include "operators/operator.hpp"

namespace phaseline {

struct Coherence {
  /// The largest modulus of the cosine between two columns.
  double value;
  /// The lengths of the shortest and the longest column.
  double shortest;
  double longest;
};

/// It stops early, with a value of at least `enough`, once it finds such a pair. Every rank holds
/// all columns, and takes a share of the pairs. Collective.
Coherence coherence(const Operator& A, double enough = HUGE_VAL);

}  // namespace phaseline
