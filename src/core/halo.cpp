#include "core/halo.hpp"

#include <algorithm>

#include "core/errors.hpp"

namespace phaseline {
namespace {

/// The parts of `own` that a window on a circle of `total` covers.
std::vector<Range> covered(Range own, Range window, Index total) {
  const Index first = wrap(window.first, total);
  const Index count = std::min(window.count, total);
  std::vector<Range> parts;
  for (const Index start : {first, first - total}) {
    if (const Range part = overlap(own, {start, count}); part.count > 0) parts.push_back(part);
  }
  return parts;
}

}  // namespace

Halo::Halo(Communicator group, Index total, Range own, Range window, Index width)
    : group_(std::move(group)), total_(total), own_(own), width_(width) {
  const auto ranges = [&](Range range) {
    return std::pair(group_.all_gather(range.first), group_.all_gather(range.count));
  };
  const auto [firsts, counts] = ranges(own);
  const auto [window_firsts, window_counts] = ranges(window);
  Index reals = 0;
  for (int rank = 0; rank < group_.size(); ++rank) {
    if (rank == group_.rank()) continue;
    for (const Range part : covered(own, {window_firsts[rank], window_counts[rank]}, total))
      outgoing_.push_back({rank, part, (part.first - own.first) * width});
    for (const Range part : covered({firsts[rank], counts[rank]}, window, total)) {
      incoming_.push_back({rank, part, reals});
      reals += part.count * width;
    }
  }
  fetched_ = Buffer(reals);
}

void Halo::exchange(const double* own) {
  own_data_ = own;
  std::vector<MPI_Request> requests;
  requests.reserve(incoming_.size() + outgoing_.size());
  for (const auto& [rank, items, offset] : incoming_) {
    MPI_Irecv(fetched_.data() + offset, static_cast<int>(items.count * width_), MPI_DOUBLE, rank, 0,
              group_.handle(), &requests.emplace_back());
  }
  for (const auto& [rank, items, offset] : outgoing_) {
    MPI_Isend(own + offset, static_cast<int>(items.count * width_), MPI_DOUBLE, rank, 0,
              group_.handle(), &requests.emplace_back());
  }
  if (!requests.empty())
    MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
}

Halo::Run Halo::run_from(Index item) const {
  if (item < 0 || item >= total_) item = wrap(item, total_);
  if (own_.contains(item)) return {own_data_ + (item - own_.first) * width_, own_.end() - item};
  for (const auto& [rank, items, offset] : incoming_) {
    if (items.contains(item))
      return {fetched_.data() + offset + (item - items.first) * width_, items.end() - item};
  }
  throw Error("item {} lies outside its window", item);
}

void Halo::copy(Range items, double* out) const {
  for (Index item = items.first; item < items.end();) {
    const Run run = run_from(item);
    const Index count = std::min(run.count, items.end() - item);
    out = std::copy_n(run.data, count * width_, out);
    item += count;
  }
}

}  // namespace phaseline
