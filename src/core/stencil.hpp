#pragma once

#include <span>

#include "core/index.hpp"

// The inner loops of every filter, for float and double. A source is the input, shifted by one tap.
namespace phaseline {

/// out[i] = the sum of taps[k] sources[k][i], added to out[i] if it `adds`.
template <class Real>
void weighted_sum(std::span<const Real* const> sources, const Real* taps, std::span<Real> out,
                  bool adds = false);

/// Its adjoint in the taps: adds the sum of weights[i] sources[k][i] to taps[k].
template <class Real>
void add_correlations(std::span<const Real* const> sources, std::span<const Real> weights,
                      Real* taps);

}  // namespace phaseline
