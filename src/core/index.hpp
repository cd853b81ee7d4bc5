#pragma once

#include <algorithm>
#include <cstdint>

namespace phaseline {

using Index = std::int64_t;

/// Consecutive indices.
struct Range {
  Index first = 0;
  Index count = 0;

  Index end() const { return first + count; }
  bool contains(Index index) const { return index >= first && index < end(); }
  bool operator==(const Range&) const = default;
};

inline Range overlap(Range a, Range b) {
  const Index first = std::max(a.first, b.first);
  return {first, std::max<Index>(std::min(a.end(), b.end()) - first, 0)};
}

/// Part `part` of `size` indices cut into `parts` pieces whose lengths differ by at most one.
inline Range even_share(Index size, int part, int parts) {
  const Index base = size / parts;
  const Index longer = size % parts;
  return {.first = part * base + std::min<Index>(part, longer),
          .count = base + (part < longer ? 1 : 0)};
}

}  // namespace phaseline
