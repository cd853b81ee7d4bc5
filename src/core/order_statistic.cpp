#include "core/order_statistic.hpp"

#include <algorithm>
#include <array>
#include <numeric>

namespace phaseline {
namespace {

/// The value with `place` others before it, in falling order over all ranks. Each round, the rank
/// with most values left proposes the one at its own share of that place.
double value_at(std::vector<double> values, Index place, const Communicator& group) {
  for (std::span left(values);;) {
    const std::vector<Index> counts = group.all_gather(std::ssize(left));
    const auto proposer = static_cast<int>(std::ranges::max_element(counts) - counts.begin());
    double pivot = 0;
    if (proposer == group.rank()) {
      const auto own =
          left.begin() + place * std::ssize(left) / std::reduce(counts.begin(), counts.end());
      std::nth_element(left.begin(), own, left.end(), std::greater());
      pivot = *own;
    }
    if (group.size() == 1) return pivot;
    group.broadcast_from(proposer, {&pivot, 1});
    const auto equal =
        std::partition(left.begin(), left.end(), [pivot](double value) { return value > pivot; });
    const auto below =
        std::partition(equal, left.end(), [pivot](double value) { return value == pivot; });
    std::array ahead{static_cast<double>(equal - left.begin()),
                     static_cast<double>(below - left.begin())};
    group.sum(ahead);
    if (static_cast<double>(place) < ahead[0]) {
      left = {left.begin(), equal};
    } else if (static_cast<double>(place) < ahead[1]) {
      return pivot;
    } else {
      place -= static_cast<Index>(ahead[1]);
      left = {below, left.end()};
    }
  }
}

/// Some of this rank's values, among which are its `count` largest. A sample says where to cut.
std::vector<double> contenders(const std::vector<double>& values, Index count) {
  constexpr Index stride = 17;
  const Index size = std::ssize(values);
  const Index place = 5 * count / (4 * stride) + 8;
  if (2 * place * stride > size) return values;
  std::vector<double> kept;
  kept.reserve(size + 1);
  for (Index i = 0; i < size; i += stride) kept.push_back(values[i]);
  std::nth_element(kept.begin(), kept.begin() + place, kept.end(), std::greater());
  const double cut = kept[place];
  kept.resize(size + 1);
  Index found = 0;
  for (const double value : values) {
    kept[found] = value;
    found += value >= cut ? 1 : 0;
  }
  kept.resize(found);
  if (found < count) return values;
  return kept;
}

}  // namespace

std::vector<Index> largest_values(const std::vector<double>& values, Index count,
                                  const Communicator& group) {
  std::vector<Index> chosen;
  if (count == 0) return chosen;
  if (group.sum(static_cast<double>(values.size())) <= static_cast<double>(count)) {
    chosen.resize(values.size());
    std::iota(chosen.begin(), chosen.end(), 0);
    return chosen;
  }
  const double least = value_at(contenders(values, count), count - 1, group);
  const auto above = std::ranges::count_if(values, [least](double value) { return value > least; });
  const std::vector<Index> ties = group.all_gather(std::ranges::count(values, least));
  Index ties_left = count - static_cast<Index>(group.sum(static_cast<double>(above))) -
                    std::reduce(ties.begin(), ties.begin() + group.rank());
  chosen.reserve(std::min(count, std::ssize(values)));
  for (Index i = 0; i < std::ssize(values); ++i) {
    if (values[i] > least || (values[i] == least && ties_left-- > 0)) chosen.push_back(i);
  }
  return chosen;
}

}  // namespace phaseline
