#include "solvers/dictionary/pricing.hpp"

#include <utility>

#include "core/dense.hpp"
#include "core/order_statistic.hpp"

namespace phaseline {
namespace {

/// The highest of the places that it is offered, in their order, in bounded memory.
class Shortlist {
 public:
  Shortlist(double floor, Index wanted) : floor_(wanted > 0 ? floor : HUGE_VAL), wanted_(wanted) {}

  double floor() const { return floor_; }

  void offer(Place place, double height) {
    if (!(height > floor_)) return;
    places_.push_back(place);
    heights_.push_back(height);
    if (std::ssize(places_) < 2 * wanted_) return;
    keep_highest(Communicator::self());
    floor_ = std::ranges::min(heights_);
  }

  /// Collective.
  std::vector<Place> finish(const Communicator& group) && {
    keep_highest(group);
    return std::move(places_);
  }

 private:
  void keep_highest(const Communicator& group) {
    std::size_t count = 0;
    for (const Index index : largest_values(heights_, wanted_, group)) {
      places_[count] = places_[index];
      heights_[count++] = heights_[index];
    }
    places_.resize(count);
    heights_.resize(count);
  }

  double floor_;
  Index wanted_;
  std::vector<Place> places_;
  std::vector<double> heights_;
};

/// Offers the places of a tile, and returns their largest height. Most positions fail one test of
/// a whole block.
double offer_tile(const double* rows, Range positions, Index atoms, const Sparsity& sparsity,
                  Shortlist& shortlist) {
  constexpr Index block = 32;
  using Block = Eigen::Array<double, block, 1>;
  double reach = 0;
  for (Index first = 0; first < positions.count; first += block) {
    const Index count = std::min(block, positions.count - first);
    Block tops = Block::Constant(HUGE_VAL);
    if (count == block) {
      tops = 0;
      for (Index k = 0; k < atoms; ++k) {
        const Eigen::Map<const Block> row(rows + k * positions.count + first);
        tops = sparsity.nonnegative ? Block(tops.max(row)) : Block(tops.max(row.abs()));
      }
      const double top = tops.maxCoeff();
      reach = std::max(reach, top);
      if (top <= shortlist.floor()) continue;
    }
    for (Index i = 0; i < count; ++i) {
      if (tops[i] < shortlist.floor()) continue;
      for (Index k = 0; k < atoms; ++k) {
        const double height = sparsity.height(rows[k * positions.count + first + i]);
        reach = std::max(reach, height);
        shortlist.offer(Place::at(positions.first + first + i, k), height);
      }
    }
  }
  return reach;
}

}  // namespace

Prices price(Convolution& convolution, const SignalWindow& y, const Factors& factors,
             const Sparsity& sparsity, double floor, Index wanted) {
  Shortlist shortlist(floor, wanted);
  Balance own;
  convolution.scan(y, factors, [&](const Convolution::Tile& tile, double* rows) {
    const auto [first, count] = tile.positions;
    own.misfit += view(std::span(tile.residual, count)).squaredNorm();
    for (Index i = tile.own.first; i < tile.own.end(); ++i) {
      const double value = factors.values[i];
      if (value == 0) continue;
      const Place place = factors.support.own()[i];
      const double correlation =
          std::exchange(rows[place.atom * count + place.position - first], 0);
      own.l1_norm += std::abs(value);
      own.alignment += value * correlation;
      own.reach = std::max(own.reach, sparsity.height(correlation));
    }
    own.reach = std::max(own.reach, offer_tile(rows, tile.positions, convolution.layout().atoms,
                                               sparsity, shortlist));
  });
  const Communicator& group = convolution.signal().group;
  std::vector<Place> candidates = std::move(shortlist).finish(group);
  std::array sums{own.l1_norm, own.alignment, own.misfit, static_cast<double>(candidates.size())};
  group.sum(sums);
  return {{sums[0], sums[1], group.max(own.reach), sums[2]},
          std::move(candidates),
          sums[3] >= static_cast<double>(wanted)};
}

}  // namespace phaseline
