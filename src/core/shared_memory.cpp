#include "core/shared_memory.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <random>

namespace phaseline {
namespace {

/// Maps the segment `name`, which has `array_bytes` for each rank. Returns null on failure.
std::shared_ptr<double> map_segment(const std::string& name, const Communicator& ranks,
                                    Index array_bytes) {
  const int descriptor = shm_open(name.c_str(), O_RDWR | O_CREAT, S_IRUSR | S_IWUSR);
  if (descriptor < 0) return nullptr;
  const Index total_bytes = array_bytes * ranks.size();
  // Each rank reserves its own pages, so that they are local to it and a write cannot raise SIGBUS.
  void* address =
      posix_fallocate(descriptor, array_bytes * ranks.rank(), array_bytes) == 0
          ? mmap(nullptr, total_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0)
          : MAP_FAILED;
  close(descriptor);
  if (address == MAP_FAILED) return nullptr;
  return {static_cast<double*>(address),
          [total_bytes](double* mapped) { munmap(mapped, total_bytes); }};
}

}  // namespace

std::optional<SharedMemory> SharedMemory::try_allocate(const Communicator& ranks,
                                                       Index array_size) {
  if (ranks.node().size() != ranks.size()) return std::nullopt;
  constexpr Index double_bytes = sizeof(double);
  const Index page_bytes = sysconf(_SC_PAGESIZE);
  const Index array_bytes = (double_bytes * array_size / page_bytes + 1) * page_bytes;
  const std::string name =
      ranks.broadcast(fmt::format("/phaseline-{}-{:x}", getpid(), std::random_device()()));
  std::shared_ptr<double> segment = map_segment(name, ranks, array_bytes);
  const bool all_mapped = ranks.min(segment ? 1 : 0) > 0;
  // Ranks in separate containers each have a /dev/shm of their own, and unlink separate segments.
  const bool is_one_segment = ranks.sum(shm_unlink(name.c_str()) == 0 ? 1 : 0) == 1;
  if (!all_mapped || !is_one_segment) return std::nullopt;
  return SharedMemory(ranks, std::move(segment), array_bytes / double_bytes);
}

void SharedMemory::synchronize() const {
  std::atomic_thread_fence(std::memory_order_seq_cst);
  ranks_.barrier();
  std::atomic_thread_fence(std::memory_order_seq_cst);
}

}  // namespace phaseline
