// A point's distance to the net only falls, so a stale one is an upper bound. Each round refreshes
// just the points whose bound could put them among the farthest, and then traverses those alone
// for as long as they stay ahead of all others. The result is exactly that of a plain traversal.
#include "geometry/net.hpp"

#include <bit>
#include <cmath>

#include "core/dense.hpp"
#include "core/stop.hpp"

namespace phaseline {
namespace {

constexpr Index block_size = PointBlocks::block_size;
using BlockValues = Eigen::Array<double, block_size, 1>;

/// Farther comes first, and of two that tie, the earlier.
struct Standing {
  double square;
  Index index;

  bool operator<(const Standing& other) const {
    return square > other.square || (square == other.square && index < other.index);
  }
};

/// Without a branch, which could not be predicted.
Index place_of(double square, const PointBlocks::Squares& squares) {
  std::uint64_t matches = 0;
#pragma omp simd reduction(| : matches)
  for (Index i = 0; i < block_size; ++i) matches |= std::uint64_t{squares[i] == square} << i;
  return std::countr_zero(matches);
}

class Traversal {
 public:
  Traversal(const Communicator& group, std::span<const double> points, Index dimension)
      : group_(group),
        points_(points),
        dimension_(dimension),
        net_{PointBlocks(dimension)},
        squares_(points.size() / dimension, HUGE_VAL),
        known_(squares_.size()) {
    const std::vector<Index> counts = group.all_gather(std::ssize(squares_));
    Index total = 0;
    for (int rank = 0; rank < group.size(); total += counts[rank++]) {
      if (rank == group.rank()) first_ = total;
    }
    shortlist_ = std::max<Index>(std::min<Index>(total / 32, 2048) / group.size(), 16);
  }

  Net run(double radius, Index most_centres) {
    while (!done_) {
      throw_if_stopped(group_);
      traverse(gather_farthest(), radius, most_centres);
    }
    return std::move(net_);
  }

 private:
  struct Known {
    int seen = 0;  // centres
    int nearest = 0;
  };

  /// The farthest points of all ranks, in their order. Every other point stands at `cut` or behind.
  struct Shortlist {
    std::vector<double> squares;
    std::vector<double> indices;
    std::vector<double> coordinates;
    Standing cut;
  };

  /// Lowers a point's bound until it is exact, or at most `enough`.
  void refresh(Index point, double enough) {
    auto& [seen, nearest] = known_[point];
    double& square = squares_[point];
    PointBlocks::Squares squares;
    while (seen < net_.centres.size() && square > enough) {
      const Index block = seen / block_size;
      if (seen == 0 || can_steal_[nearest][block]) {
        if (const double least = net_.centres.squares(block, &points_[point * dimension_], squares);
            least < square) {
          square = least;
          nearest = static_cast<int>(block * block_size + place_of(least, squares));
        }
      }
      seen = static_cast<int>(std::min((block + 1) * block_size, net_.centres.size()));
    }
  }

  /// Drops all but the farthest, in their order. Returns the first of those that it drops.
  Standing trim(std::vector<Standing>& kept) {
    if (std::ssize(kept) <= shortlist_) return {-1, 0};
    ranked_ = kept;
    std::nth_element(ranked_.begin(), ranked_.begin() + shortlist_, ranked_.end());
    const Standing cut = ranked_[shortlist_];
    std::erase_if(kept, [cut](const Standing& standing) { return !(standing < cut); });
    return cut;
  }

  Shortlist gather_farthest() {
    std::vector<Standing> kept;
    Standing cut{-1, 0};
    for (Index point = 0; point < std::ssize(squares_); ++point) {
      if (squares_[point] <= cut.square) continue;
      refresh(point, cut.square);
      if (squares_[point] <= cut.square) continue;
      kept.push_back({squares_[point], first_ + point});
      if (std::ssize(kept) == 2 * shortlist_) cut = trim(kept);
    }
    cut = std::min(cut, trim(kept));
    Shortlist own{.cut = cut};
    for (const auto [square, index] : kept) {
      own.squares.push_back(square);
      own.indices.push_back(static_cast<double>(index));
      const std::span point = points_.subspan((index - first_) * dimension_, dimension_);
      own.coordinates.insert(own.coordinates.end(), point.begin(), point.end());
    }
    const std::vector<double> cuts =
        group_.all_gather(std::array{cut.square, static_cast<double>(cut.index)});
    for (std::size_t i = 0; i < cuts.size(); i += 2)
      cut = std::min(cut, {cuts[i], static_cast<Index>(cuts[i + 1])});
    return {group_.all_gather(own.squares), group_.all_gather(own.indices),
            group_.all_gather(own.coordinates), cut};
  }

  void traverse(Shortlist list, double radius, Index most_centres) {
    PointBlocks listed(dimension_);
    for (std::size_t i = 0; i < list.squares.size(); ++i)
      listed.add(&list.coordinates[i * dimension_]);
    list.squares.resize(listed.blocks() * block_size, -1);
    PointBlocks::Squares squares;
    for (;;) {
      const double square = view(std::span(list.squares)).maxCoeff();
      const Index farthest = std::ranges::find(list.squares, square) - list.squares.begin();
      if (!(Standing{square, static_cast<Index>(list.indices[farthest])} < list.cut)) return;
      if (net_.centres.size() > 0) {
        net_.radii.push_back(std::sqrt(square));
        done_ = net_.radii.back() <= radius || net_.centres.size() == most_centres;
        if (done_) return;
      }
      const double* centre = &list.coordinates[farthest * dimension_];
      add_centre(centre, square);
      for (Index block = 0; block < listed.blocks(); ++block) {
        listed.squares(block, centre, squares);
        auto known = BlockValues::Map(&list.squares[block * block_size]);
        known = known.min(BlockValues::Map(squares.data()));
      }
    }
  }

  /// By the triangle inequality, a centre takes points from another only within twice the radius
  /// at which the sample was covered when its block began.
  void add_centre(const double* centre, double square) {
    const Index block = net_.centres.size() / block_size;
    if (net_.centres.size() % block_size == 0) {
      reach_ = 4 * square * (1 + 1e-9);
      for (std::vector<bool>& blocks : can_steal_) blocks.push_back(false);
    }
    net_.centres.add(centre);
    can_steal_.emplace_back(block + 1, true);
    PointBlocks::Squares squares;
    for (Index earlier = 0; earlier < block; ++earlier) {
      if (net_.centres.squares(earlier, centre, squares) > reach_) continue;
      for (Index i = 0; i < block_size; ++i) {
        if (squares[i] <= reach_) can_steal_[earlier * block_size + i][block] = true;
      }
    }
  }

  const Communicator& group_;
  std::span<const double> points_;
  Index dimension_;
  Net net_;
  /// For each point, at least its squared distance to the net.
  std::vector<double> squares_;
  std::vector<Known> known_;
  std::vector<Standing> ranked_;
  /// By centre and block: whether that block can take any of the centre's points.
  std::vector<std::vector<bool>> can_steal_;
  double reach_ = 0;
  Index first_ = 0;
  Index shortlist_ = 0;
  bool done_ = false;
};

}  // namespace

void PointBlocks::add(const double* point) {
  if (size_ % block_size == 0)
    coordinates_.resize(coordinates_.size() + block_size * dimension_, HUGE_VAL);
  double* first = &coordinates_[size_ / block_size * block_size * dimension_ + size_ % block_size];
  for (Index i = 0; i < dimension_; ++i) first[i * block_size] = point[i];
  ++size_;
}

double PointBlocks::squares(Index block, const double* point, Squares& out) const {
  const double* coordinates = &coordinates_[block * block_size * dimension_];
  BlockValues sums = BlockValues::Zero();
  for (Index i = 0; i < dimension_; ++i)
    sums += (BlockValues::Map(coordinates + i * block_size) - point[i]).square();
  BlockValues::Map(out.data()) = sums;
  return sums.minCoeff();
}

Index Net::size_at(double radius) const {
  const auto covering =
      std::ranges::find_if(radii, [radius](double reached) { return reached <= radius; });
  return std::min(covering - radii.begin() + 1, centres.size());
}

double Net::dimension() const {
  // A sample that the centres exhaust ends at radius zero.
  const Index last = std::ranges::count_if(radii, [](double radius) { return radius > 0; });
  if (last < 32) return std::nan("");
  constexpr int steps = 64;
  Eigen::ArrayXd log_sizes(steps + 1);
  Eigen::ArrayXd log_radii(steps + 1);
  for (int step = 0; step <= steps; ++step) {
    const auto size = std::lround(static_cast<double>(last) * std::exp2(-4.0 * step / steps));
    log_sizes[step] = std::log(size);
    log_radii[step] = std::log(radii[size - 1]);
  }
  // The sizes are chosen and the radii measured, so the radii are regressed on the sizes.
  log_sizes -= log_sizes.mean();
  const double slope = -(log_sizes * (log_radii - log_radii[0])).sum() / log_sizes.square().sum();
  return slope > 0 ? 1 / slope : std::nan("");
}

Index Net::uncovered(std::span<const double> points, Index count, double radius) const {
  Index missed = 0;
  PointBlocks::Squares squares;
  for (Index first = 0; first < std::ssize(points); first += centres.dimension()) {
    bool covered = false;
    for (Index seen = 0; seen < count && !covered; seen += block_size) {
      double least = centres.squares(seen / block_size, &points[first], squares);
      if (count - seen < block_size)
        least = *std::min_element(squares.begin(), squares.begin() + (count - seen));
      covered = least <= radius * radius;
    }
    missed += covered ? 0 : 1;
  }
  return missed;
}

Net farthest_point_net(const Communicator& group, std::span<const double> points, Index dimension,
                       double radius, Index most_centres) {
  return Traversal(group, points, dimension).run(radius, most_centres);
}

}  // namespace phaseline
