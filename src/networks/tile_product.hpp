#pragma once

#include <cstdint>

#include "core/lanes.hpp"

namespace phaseline {

/// Half of the registers hold a tile's sums.
inline constexpr int tile_registers = register_bytes / 16;
template <class Real>
inline constexpr Index tile_height = tile_registers * Lanes<Real>::count;

/// A product of matrices where they lie, for those too thin for GEMM to repay its copying.
/// out(i, j) is the sum over t of left[i + t left_step] right[t right_step + j right_stride].
template <class Real>
struct TileProduct {
  /// Its columns must be readable to the end of a register.
  const Real* left;
  Index left_step;
  Index rows;
  const Real* right;
  Index right_step;
  Index right_stride;
  Index columns;
  /// How many values t takes: those of `terms` if there are any, else 0, 1, ...
  Index depth;
  const std::int32_t* terms = nullptr;
  Real* out;
  Index out_stride;
  /// What each column starts from, as readable as `left`; null for zeros.
  const Real* offset = nullptr;
  bool adds = false;

  void run() const;
};

}  // namespace phaseline
