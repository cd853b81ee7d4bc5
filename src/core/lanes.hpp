#pragma once

#include <cstring>

#include "core/index.hpp"

namespace phaseline {

#ifdef __AVX512F__
inline constexpr Index register_bytes = 64;
#else
inline constexpr Index register_bytes = 32;
#endif

/// The widest vector register, for loops whose sums must stay in registers.
template <class Real>
struct Lanes {
  using Register [[gnu::vector_size(register_bytes)]] = Real;
  static constexpr Index count = register_bytes / static_cast<Index>(sizeof(Real));

  static Register read(const Real* from) {
    Register lanes;
    std::memcpy(&lanes, from, sizeof lanes);
    return lanes;
  }
  static void write(Register lanes, Real* to) { std::memcpy(to, &lanes, sizeof lanes); }
};

}  // namespace phaseline
