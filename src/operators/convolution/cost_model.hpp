#pragma once

#include <cstdint>

#include "operators/convolution/atom_layout.hpp"

namespace phaseline {

enum class Evaluation : std::uint8_t { sparse, direct, fourier };

/// Chooses how to convolve from the sizes alone: never from a clock, nor from the ranks.
class ConvolutionCosts {
 public:
  explicit ConvolutionCosts(const AtomLayout& layout);

  Index fourier_length() const { return fourier_length_; }
  /// The positions that are worked on at a time.
  Index tile() const { return tile_; }

  /// Rough nanoseconds of one product with so many activations.
  double cost(Evaluation evaluation, Index activations) const;
  Evaluation cheapest(Index activations) const;
  double least_cost(Index activations) const { return cost(cheapest(activations), activations); }
  /// Of the correlations at all places.
  double scan_cost() const;
  /// What a convolution keeps on each rank.
  double bytes() const;

 private:
  AtomLayout layout_;
  Index fourier_length_;
  Index tile_;
};

}  // namespace phaseline
