#pragma once

#include <memory>
#include <optional>

#include "core/communicator.hpp"

namespace phaseline {

/// One array of doubles for each rank of a group, which all of them can read and write.
///
/// This is a POSIX segment and not an MPI window: MPI_Win_allocate_shared fails under Open MPI's
/// ucx component, and hangs when /dev/shm is too small.
class SharedMemory {
 public:
  /// Returns nothing, on all ranks, if they span several nodes or /dev/shm has no space for
  /// `array_size` doubles a rank. Collective.
  static std::optional<SharedMemory> try_allocate(const Communicator& ranks, Index array_size);

  double* of(int rank) const { return segment_.get() + rank * stride_; }
  /// Afterwards, every rank sees what any wrote before. Collective.
  void synchronize() const;

 private:
  SharedMemory(Communicator ranks, std::shared_ptr<double> segment, Index stride)
      : ranks_(std::move(ranks)), segment_(std::move(segment)), stride_(stride) {}

  Communicator ranks_;
  std::shared_ptr<double> segment_;
  Index stride_;  // in doubles, from one rank's array to the next
};

}  // namespace phaseline
