#pragma once

#include <array>

#include "core/key.hpp"
#include "core/table.hpp"

namespace phaseline {

/// The signal's sides without those of 1, or N alone.
std::vector<Index> sides_of(const Settings& settings);
inline bool has_wavelet(const Settings& settings) {
  return settings.has("problem.wavelet") && settings.text("problem.wavelet") != "none";
}

inline bool is_multilevel(const Settings& settings) {
  return settings.has("operator.pattern") && settings.text("operator.pattern") == "multilevel";
}

/// Sparsity in levels (Adcock, Hansen, Poon and Roman, 2017). Level 0 holds the scaling
/// coefficients, and each further level the details of twice the resolution.
class Levels {
 public:
  /// The product of one band of frequencies along each side; band l is what level l adds.
  struct Tile {
    std::array<Index, 3> bands;
    /// Among each side's frequencies, counted from the lowest.
    std::array<Range, 3> frequencies;
    Index size;
    /// M(s, k) of Colbrook, Antun and Hansen (2022), to which its samples are proportional.
    double demand;
    Index samples;
  };

  explicit Levels(const Settings& settings);
  /// Those that [problem] has for it.
  static std::vector<Key> keys();

  const std::vector<Index>& sides() const { return sides_; }
  /// Each side, rounded up to what the wavelet can halve in every step.
  std::vector<Index> padded_sides() const;
  Index padded_size() const;
  Index steps() const { return steps_; }
  Index size(Index level) const;
  const std::vector<Index>& sparsities() const { return sparsities_; }
  Index sparsity() const;

  /// sqrt(s / s_l), which makes alpha least.
  std::vector<double> weights() const;
  double alpha() const;
  double beta() const;

  /// Shares out m samples, for the Fourier or the Walsh transform. Row-major in the bands.
  std::vector<Tile> tiles(Index m, bool is_walsh) const;
  /// The table of those, with the bands counted from 1.
  std::vector<Row> tile_rows(Index m, bool is_walsh) const;

  double demand_of(const std::array<Index, 3>& bands, bool is_walsh) const;

 private:
  std::vector<Index> sides_;
  Index steps_ = 0;
  std::vector<Index> sparsities_;
};

}  // namespace phaseline
