#pragma once

#include "networks/vector_tape.hpp"
#include "operators/operator.hpp"

namespace phaseline {

class Generator;

/// All that a solver is given. It has no path to the true signal.
struct Observation {
  const Operator& A;
  const Vector& y;
  /// 1 at the signal's k largest entries, else 0. Null for all but an oracle.
  const Vector* support = nullptr;
  /// y on a tape, if a gradient is wanted.
  const TracedVector* traced = nullptr;
  /// The model that the signal came from, if that is a generator.
  const Generator* generator = nullptr;
  /// For random starts.
  Stream random{0};

  Observation with(const Vector& other, const TracedVector* on_tape = nullptr) const {
    return {A, other, support, on_tape, generator, random};
  }

  /// |A x - y| / |y|, from a fresh product; absolute for y = 0. Collective.
  double misfit(const Vector& x) const {
    Vector residual(y.space());
    A.apply(x, residual);
    axpy(-1, y, residual);
    return norm(residual) / norm_or_one(y);
  }
};

}  // namespace phaseline
