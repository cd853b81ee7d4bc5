#pragma once

#include "formulas/levels.hpp"
#include "operators/transforms/layout.hpp"
#include "operators/transforms/row_sample.hpp"

namespace phaseline {

/// Which frequencies of a transform are measured, and how a user numbers them.
class RowPattern {
 public:
  RowPattern(const Settings& settings, TransformLayout::Kind kind);
  static std::vector<Key> keys(TransformLayout::Kind kind);

  bool is_uniform() const { return pattern_ == "uniform"; }
  bool is_mask() const { return pattern_ == "mask"; }
  /// Collective.
  RowSample draw(const Transform& transform, const Stream& random) const;

  /// The place in the user's array of an output in natural order: Walsh functions go by sequency,
  /// and a mask can have the zero frequency in its middle.
  Index place_of(Index natural) const;
  /// What the chosen outputs are multiplied by, if the signal's origin is in its middle.
  std::vector<Complex> phases(const Transform& transform, const RowSample& sample) const;

 private:
  using Coordinates = std::array<Index, 3>;
  Coordinates coordinates(Index natural) const;
  /// Along each side, how many frequencies are lower.
  Coordinates ranks(Index natural) const;

  std::vector<bool> from_mask(const Transform& transform) const;
  std::vector<bool> by_levels(const Transform& transform, const Stream& random) const;
  std::vector<bool> by_density(const Transform& transform, const Stream& random) const;

  Settings settings_;
  TransformLayout::Kind kind_;
  std::string pattern_;
  std::string layout_ = "plain";
  std::vector<Index> sides_;
  Index rows_;
  std::vector<Levels::Tile> tiles_;
};

}  // namespace phaseline
