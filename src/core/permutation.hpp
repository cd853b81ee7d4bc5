#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "core/random.hpp"

namespace phaseline {

/// A random order of 0 ... size - 1 that is computed, not stored. Any rank can tell where its own
/// indices stand, so choosing the first k of N needs no communication.
/// A Feistel network with cycle walking (Black and Rogaway, 2002).
class Permutation {
 public:
  Permutation(Index size, const Stream& random);

  /// Writes the positions of the indices first, first + 1, ...
  void positions(Index first, std::span<std::uint32_t> out) const;

 private:
  std::uint32_t scramble(std::uint32_t index) const;

  std::uint32_t size_;
  // The network permutes a rectangle of high_side_ by 2^low_bits_ that covers the indices.
  int low_bits_;
  std::uint32_t high_side_;
  std::array<std::uint32_t, 12> keys_{};
};

}  // namespace phaseline
