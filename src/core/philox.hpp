#pragma once

#include <array>
#include <cstdint>

namespace phaseline {

inline std::uint64_t multiply_low_words(std::uint64_t word, std::uint32_t factor) {
  return (word & 0xFFFFFFFF) * factor;
}

/// Philox4x32-10 of Salmon, Moraes, Dror and Shaw (2011). Each word sits in the low half of a
/// 64-bit lane, whose high half is left as rubbish; a Lane can be a pack of several.
template <class Lane>
std::array<Lane, 4> philox(std::array<Lane, 4> counter, std::uint64_t key) {
  auto key_low = static_cast<std::uint32_t>(key);
  auto key_high = static_cast<std::uint32_t>(key >> 32);
#pragma GCC unroll 10
  for (int round = 0; round < 10; ++round) {
    const Lane first = multiply_low_words(counter[0], 0xD2511F53);
    const Lane second = multiply_low_words(counter[2], 0xCD9E8D57);
    counter = {(second >> 32) ^ counter[1] ^ key_low, second, (first >> 32) ^ counter[3] ^ key_high,
               first};
    key_low += 0x9E3779B9;
    key_high += 0xBB67AE85;
  }
  return counter;
}

}  // namespace phaseline
