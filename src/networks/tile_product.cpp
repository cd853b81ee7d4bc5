#include "networks/tile_product.hpp"

namespace phaseline {
namespace {

template <class Real>
void write_first(Index count, typename Lanes<Real>::Register lanes, bool adds, Real* to) {
  if (count >= Lanes<Real>::count)
    return Lanes<Real>::write(adds ? lanes + Lanes<Real>::read(to) : lanes, to);
  for (Index i = 0; i < count; ++i) to[i] = lanes[i] + (adds ? to[i] : 0);
}

template <int Height, int Width, bool IsListed, class Real>
void multiply_tile(const TileProduct<Real>& job, Index row, Index column) {
  using R = Lanes<Real>;
  constexpr Index lanes = Lanes<Real>::count;
  typename R::Register sums[Width][Height];  // NOLINT(*-avoid-c-arrays): std::array drops the width
#pragma GCC unroll 32
  for (int k = 0; k < Width * Height; ++k)
    sums[k / Height][k % Height] = job.offset != nullptr
                                       ? R::read(job.offset + row + k % Height * lanes)
                                       : typename R::Register{};
  const Real* const right = job.right + column * job.right_stride;
  for (Index step = 0; step < job.depth; ++step) {
    const Index t = IsListed ? job.terms[step] : step;
    const Real* left = job.left + row + t * job.left_step;
#pragma GCC unroll 32
    for (int k = 0; k < Width * Height; ++k)
      sums[k / Height][k % Height] += R::read(left + k % Height * lanes) *
                                      right[t * job.right_step + k / Height * job.right_stride];
  }
#pragma GCC unroll 32
  for (int k = 0; k < Width * Height; ++k) {
    const Index first = row + k % Height * lanes;
    write_first(job.rows - first, sums[k / Height][k % Height], job.adds,
                job.out + first + (column + k / Height) * job.out_stride);
  }
}

/// Tiles of this width while they fit, and then narrower ones.
template <int Height, int Width, class Real>
void multiply_strip(const TileProduct<Real>& job, Index row, Index column) {
  for (; column + Width <= job.columns; column += Width)
    (job.terms != nullptr ? multiply_tile<Height, Width, true, Real>
                          : multiply_tile<Height, Width, false, Real>)(job, row, column);
  if constexpr (Width > 1) multiply_strip<Height, Width / 2>(job, row, column);
}

template <int Height, class Real>
void multiply_rows(const TileProduct<Real>& job, Index row) {
  constexpr Index lanes = Lanes<Real>::count;
  for (; job.rows - row > (Height - 1) * lanes; row += Height * lanes)
    multiply_strip<Height, (2 * Height > tile_registers ? 5 : 8)>(job, row, 0);
  if constexpr (Height > 1) multiply_rows<Height - 1>(job, row);
}

}  // namespace

template <class Real>
void TileProduct<Real>::run() const {
  multiply_rows<tile_registers>(*this, 0);
}

template struct TileProduct<float>;
template struct TileProduct<double>;

}  // namespace phaseline
