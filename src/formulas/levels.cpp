#include "formulas/levels.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/errors.hpp"

namespace phaseline {
namespace {

/// Gives tiles samples in proportion to their demand, up to their size: one by one in effect, each
/// to the tile that has fewest for its demand.
void share_out(Index m, Index full_bands, std::vector<Levels::Tile>& tiles) {
  const auto fill = [&](double factor) {
    Index total = 0;
    for (Levels::Tile& tile : tiles) {
      const double wanted =
          std::ranges::max(tile.bands) < full_bands ? HUGE_VAL : std::round(factor * tile.demand);
      total += tile.samples = static_cast<Index>(std::min(static_cast<double>(tile.size), wanted));
    }
    return total;
  };
  double low = -60;
  double high = 200;
  for (int halving = 0; halving < 64; ++halving) {
    const double middle = (low + high) / 2;
    (fill(std::exp2(middle)) <= m ? low : high) = middle;
  }
  // Tiles of equal demand step up together, which can leave a few over.
  const auto need = [](const Levels::Tile& tile) {
    return tile.samples < tile.size ? tile.demand / (static_cast<double>(tile.samples) + 0.5) : 0;
  };
  for (Index given = fill(std::exp2(low)); given < m; ++given)
    ++std::ranges::max_element(tiles, {}, need)->samples;
}

}  // namespace

std::vector<Index> sides_of(const Settings& settings) {
  std::vector<Index> sides;
  if (settings.has("problem.shape")) sides = to_sides(settings.text("problem.shape"));
  std::erase(sides, 1);
  if (sides.empty()) sides = {settings.integer("problem.N")};
  return sides;
}

std::vector<Key> Levels::keys() {
  return {
      Key::choice("wavelet", "", {"none", "haar", "db2", "db3", "db4", "db5", "db6", "db7", "db8"},
                  "The periodic basis in which sparse signals are drawn, and sparse solvers "
                  "work; dbP has P vanishing moments."),
      Key::integer("levels", "", {1, 30},
                   "The wavelet's halvings; by default as many as leave sides of 8 or more."),
      Key::of(Key::Type::layers, "sparsities",
              "The nonzero coefficients in each level, from the scaling coefficients to the "
              "finest, as in 8x8x16. By default the two coarsest are full, and the rest grow as "
              "edges do: by 1, 2 or 4 times a level in 1, 2 or 3 dimensions.")};
}

Levels::Levels(const Settings& settings) : sides_(sides_of(settings)) {
  const Index most = std::max<Index>(1, std::ilogb(std::ranges::min(sides_)));
  steps_ = std::max<Index>(1, most - 3);
  if (settings.has("problem.sparsities")) {
    sparsities_ = to_sides(settings.text("problem.sparsities"));
    steps_ = std::max<Index>(1, std::ssize(sparsities_) - 1);
  }
  if (settings.has("problem.levels")) steps_ = settings.integer("problem.levels");
  if (steps_ > most) {
    throw SettingError(settings.has("problem.levels") ? "problem.levels" : "problem.sparsities",
                       "a side of {} can be halved at most {} times", std::ranges::min(sides_),
                       most);
  }
  if (sparsities_.empty()) {
    sparsities_ = {size(0), size(1)};
    while (std::ssize(sparsities_) <= steps_)
      sparsities_.push_back(sparsities_.back() << (sides_.size() - 1));
  }
  if (std::ssize(sparsities_) != steps_ + 1) {
    throw SettingError("problem.sparsities", "with levels = {}, this needs {} numbers", steps_,
                       steps_ + 1);
  }
  for (Index level = 0; level <= steps_; ++level) {
    if (sparsities_[level] <= size(level)) continue;
    throw SettingError("problem.sparsities",
                       "level {}, counted from 0, has {} coefficients, not {}", level, size(level),
                       sparsities_[level]);
  }
}

std::vector<Index> Levels::padded_sides() const {
  std::vector<Index> padded = sides_;
  for (Index& side : padded) side = (((side - 1) >> steps_) + 1) << steps_;
  return padded;
}

Index Levels::padded_size() const {
  const std::vector<Index> padded = padded_sides();
  return std::reduce(padded.begin(), padded.end(), Index{1}, std::multiplies());
}

Index Levels::size(Index level) const {
  const Index up_to_it = padded_size() >> (std::ssize(sides_) * (steps_ - level));
  return level == 0 ? up_to_it : up_to_it - (up_to_it >> sides_.size());
}

Index Levels::sparsity() const { return std::reduce(sparsities_.begin(), sparsities_.end()); }

std::vector<double> Levels::weights() const {
  std::vector<double> weights;
  weights.reserve(sparsities_.size());
  for (const Index own : sparsities_)
    weights.push_back(std::sqrt(static_cast<double>(sparsity()) / static_cast<double>(own)));
  return weights;
}

// With these weights, every level has s_l w_l^2 = s.
double Levels::alpha() const { return static_cast<double>(steps_ + 1); }
double Levels::beta() const { return alpha() * static_cast<double>(sparsity()); }

double Levels::demand_of(const std::array<Index, 3>& bands, bool is_walsh) const {
  const Index finest = std::ranges::max(bands);
  double sum = 0;
  for (Index level = 0; level <= steps_; ++level) {
    Index halvings = is_walsh ? 0 : 2 * std::max<Index>(level - finest, 0);
    for (std::size_t axis = 0; axis < sides_.size(); ++axis)
      halvings += std::abs(bands[axis] - level);
    sum += std::ldexp(sparsities_[level], static_cast<int>(-halvings));
  }
  return sum;
}

std::vector<Levels::Tile> Levels::tiles(Index m, bool is_walsh) const {
  std::vector<Tile> tiles{{.bands = {}, .frequencies = {{{0, 1}, {0, 1}, {0, 1}}}, .size = 1}};
  for (std::size_t axis = 0; axis < sides_.size(); ++axis) {
    std::vector<Tile> split;
    for (const Tile& whole : tiles) {
      for (Index band = 0, first = 0; band <= steps_; ++band) {
        const Index end = ((sides_[axis] - 1) >> (steps_ - band)) + 1;
        Tile& tile = split.emplace_back(whole);
        tile.bands[axis] = band;
        tile.frequencies[axis] = {first, end - first};
        tile.size *= end - std::exchange(first, end);
      }
    }
    tiles = std::move(split);
  }
  for (Tile& tile : tiles) tile.demand = demand_of(tile.bands, is_walsh);
  // A level with no zeros needs all its frequencies, whatever the budget leaves for the rest.
  Index full = 0;
  while (full <= steps_ && sparsities_[full] == size(full) &&
         padded_size() >> (std::ssize(sides_) * (steps_ - full)) <= m)
    ++full;
  share_out(m, full, tiles);
  return tiles;
}

std::vector<Row> Levels::tile_rows(Index m, bool is_walsh) const {
  std::vector<Row> rows;
  for (const Tile& tile : tiles(m, is_walsh)) {
    Row& row = rows.emplace_back();
    for (std::size_t axis = 0; axis < sides_.size(); ++axis)
      row.emplace_back(fmt::format("k{}", axis + 1), tile.bands[axis] + 1);
    row.insert(row.end(), {{"size", tile.size}, {"M", tile.demand}, {"samples", tile.samples}});
  }
  return rows;
}

}  // namespace phaseline
