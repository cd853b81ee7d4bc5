#include "core/stencil.hpp"

#include "core/lanes.hpp"

#include <array>

namespace phaseline {
namespace {

/// Does whole blocks of so many registers from `first` on, and returns where they end.
template <int Registers, class Real>
Index sum_blocks(std::span<const Real* const> sources, const Real* taps, std::span<Real> out,
                 bool adds, Index first) {
  using L = Lanes<Real>;
  for (; first + Registers * L::count <= std::ssize(out); first += Registers * L::count) {
    typename L::Register sums[Registers];  // NOLINT(*-avoid-c-arrays): std::array drops the width
#pragma GCC unroll 8
    for (int r = 0; r < Registers; ++r)
      sums[r] = adds ? L::read(&out[first + r * L::count]) : typename L::Register{};
    for (std::size_t k = 0; k < sources.size(); ++k) {
      const Real* source = sources[k] + first;
#pragma GCC unroll 8
      for (int r = 0; r < Registers; ++r) sums[r] += taps[k] * L::read(source + r * L::count);
    }
#pragma GCC unroll 8
    for (int r = 0; r < Registers; ++r) L::write(sums[r], &out[first + r * L::count]);
  }
  return first;
}

/// The same for whole groups of so many taps.
template <int Taps, class Real>
Index correlate_groups(std::span<const Real* const> sources, std::span<const Real> weights,
                       Real* taps, Index first) {
  using L = Lanes<Real>;
  const Index whole = std::ssize(weights) / L::count * L::count;
  for (; first + Taps <= std::ssize(sources); first += Taps) {
    typename L::Register sums[Taps] = {};  // NOLINT(*-avoid-c-arrays): as above
    for (Index i = 0; i < whole; i += L::count) {
      const auto weight = L::read(&weights[i]);
#pragma GCC unroll 8
      for (int k = 0; k < Taps; ++k) sums[k] += weight * L::read(sources[first + k] + i);
    }
#pragma GCC unroll 8
    for (int k = 0; k < Taps; ++k) {
      const typename L::Register lanes = sums[k];
      Real sum = 0;
      for (Index lane = 0; lane < L::count; ++lane) sum += lanes[lane];
      for (Index i = whole; i < std::ssize(weights); ++i) sum += weights[i] * sources[first + k][i];
      taps[first + k] += sum;
    }
  }
  return first;
}

}  // namespace

template <class Real>
void weighted_sum(std::span<const Real* const> sources, const Real* taps, std::span<Real> out,
                  bool adds) {
  Index i = sum_blocks<8>(sources, taps, out, adds, 0);
  i = sum_blocks<4>(sources, taps, out, adds, i);
  for (i = sum_blocks<1>(sources, taps, out, adds, i); i < std::ssize(out); ++i) {
    Real sum = adds ? out[i] : 0;
    for (std::size_t k = 0; k < sources.size(); ++k) sum += taps[k] * sources[k][i];
    out[i] = sum;
  }
}

template <class Real>
void add_correlations(std::span<const Real* const> sources, std::span<const Real> weights,
                      Real* taps) {
  Index k = correlate_groups<8>(sources, weights, taps, 0);
  k = correlate_groups<2>(sources, weights, taps, k);
  correlate_groups<1>(sources, weights, taps, k);
}

template void weighted_sum(std::span<const float* const>, const float*, std::span<float>, bool);
template void weighted_sum(std::span<const double* const>, const double*, std::span<double>, bool);
template void add_correlations(std::span<const float* const>, std::span<const float>, float*);
template void add_correlations(std::span<const double* const>, std::span<const double>, double*);

}  // namespace phaseline
