#include "core/permutation.hpp"

#include <bit>

namespace phaseline {
namespace {

// Networks with shorter sides mix too slowly.
constexpr int fewest_bits = 4;

/// MurmurHash3's finaliser, without the last shift: only the high 16 bits are used.
std::uint32_t mix(std::uint32_t bits) {
  bits = (bits ^ bits >> 16) * 0x85EBCA6B;
  return ((bits ^ bits >> 13) * 0xC2B2AE35) >> 16;
}

}  // namespace

Permutation::Permutation(Index size, const Stream& random)
    : size_(static_cast<std::uint32_t>(size)),
      low_bits_(std::max(fewest_bits, (static_cast<int>(std::bit_width(size_)) + 1) / 2)),
      high_side_(std::max(1U << fewest_bits, ((size_ - 1) >> low_bits_) + 1)) {
  random.words(0, keys_);
}

inline std::uint32_t Permutation::scramble(std::uint32_t index) const {
  const std::uint32_t mask = (1U << low_bits_) - 1;
  std::uint32_t low = index & mask;
  std::uint32_t high = index >> low_bits_;
#pragma GCC unroll 6
  for (std::size_t round = 0; round < keys_.size(); round += 2) {
    low = (low + mix(high ^ keys_[round])) & mask;
    high += (mix(low ^ keys_[round + 1]) * high_side_) >> 16;
    high = std::min(high, high - high_side_);
  }
  return high << low_bits_ | low;
}

void Permutation::positions(Index first, std::span<std::uint32_t> out) const {
  const Permutation local = *this;  // cannot alias `out`, so the loop vectorises
  for (std::size_t i = 0; i < out.size(); ++i) {
    out[i] = local.scramble(static_cast<std::uint32_t>(first + i));
  }
  for (std::uint32_t& position : out) {
    while (position >= size_) position = scramble(position);
  }
}

}  // namespace phaseline
