#pragma once

#include <vector>

#include "core/buffer.hpp"
#include "core/communicator.hpp"

namespace phaseline {

/// Lets each rank read a window of an array that is shared out in consecutive ranges. The window
/// can reach over any number of ranks, and wraps round at the ends.
class Halo {
 public:
  /// Of `total` items of `width` reals, this rank has `own` and reads `window`. Collective.
  Halo(Communicator group, Index total, Range own, Range window, Index width);

  /// Fetches what other ranks have of the window. `own` must outlive the reading. Collective.
  void exchange(const double* own);
  const double* at(Index item) const { return run_from(item).data; }
  void copy(Range items, double* out) const;

 private:
  struct Piece {
    int rank;
    Range items;
    Index offset;  // of its first real, in our own items or in the fetched ones
  };
  /// Items that follow each other in memory.
  struct Run {
    const double* data;
    Index count;
  };
  Run run_from(Index item) const;

  Communicator group_;
  Index total_;
  Range own_;
  Index width_;
  std::vector<Piece> outgoing_;
  std::vector<Piece> incoming_;
  Buffer fetched_;
  const double* own_data_ = nullptr;
};

/// The remainder that is never negative.
inline Index wrap(Index index, Index period) { return (index % period + period) % period; }

}  // namespace phaseline
