#pragma once

#include "networks/flow.hpp"

namespace phaseline {

// The primitives of a flow. In either direction they add to the volume that of the way to z.

template <class Real>
struct FlowStep {
  using Node = Traced<Batch<Real>>;

  Tape& tape;
  typename Flow<Real>::Volume& volume;
  bool inverts;

  Node& logit(double margin, Node& x) const;
  /// x exp(weights) + bias
  Node& normalise(const Layer& layer, const Real* parameters, Real* gradient, Node& x) const;
  Node& take(const std::vector<std::int32_t>& places, Node& x) const;
  /// x exp(s) + t at these places, for `raw` that holds each one's unbounded s and its t.
  Node& scale_and_shift(const std::vector<std::int32_t>& places, Node& raw, Node& x) const;
  /// W x + b, for W lower triangular.
  Node& triangular(const Layer& layer, const Real* parameters, Node& x) const;
};

}  // namespace phaseline
