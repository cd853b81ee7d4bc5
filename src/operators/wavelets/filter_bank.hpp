#pragma once

#include <array>
#include <string>
#include <vector>

#include "core/buffer.hpp"

namespace phaseline {

/// Daubechies's (1988) low-pass filter of least phase with so many vanishing moments.
std::vector<double> daubechies_filter(Index moments);

/// One step of an orthonormal wavelet, or its inverse, along one side. With the low and high
/// coefficients taking turns, either is a banded matrix with two kinds of row.
class FilterBank {
 public:
  static constexpr Index longest = 16;
  using Sources = std::array<const double*, longest>;

  /// Entries are `width` reals, and lines hold at most `entries`. Aligned as in PyWavelets.
  FilterBank(const std::string& wavelet, bool inverts, Index width, Index entries);

  Index length() const { return std::ssize(taps_[0]); }
  bool inverts() const { return inverts_; }
  /// The inputs that these outputs depend on.
  Range window(Range outputs) const;
  /// Output `index`, from the length() inputs of its window. Each is a whole array.
  void combine(Index index, const Sources& inputs, std::span<double> out) const;

  /// Outputs along a line, from the even and odd entries of their window, which the caller has
  /// put into phase(0) and phase(1).
  void interleaved(Range outputs, double* out) const;
  double* phase(Index parity) const { return phases_[parity].data(); }
  /// Deals out an even number of entries to the two phases.
  void split(const double* in, Index count) const;

  /// A periodic line of `count` entries, whose low coefficients come before its high ones.
  void line(const double* in, Index count, double* out) const;

 private:
  void filter_phases(Index pairs, double* first, double* second) const;

  std::array<std::vector<double>, 2> taps_;
  bool inverts_;
  Index width_;
  /// Outputs i - lead and i + 1 - lead share a window, for even i, which starts at i - reach.
  Index lead_ = 0;
  Index reach_ = 0;
  std::array<Buffer, 2> phases_;
  std::array<Buffer, 2> filtered_;
  Buffer joined_;
};

}  // namespace phaseline
