#include "core/buffer.hpp"

#include <sys/mman.h>

#include <new>

namespace phaseline {

Buffer::Buffer(Index size) : size_(size) {
  constexpr std::size_t cache_line = 64;
  constexpr std::size_t huge_page = 2 << 20;
  const std::size_t bytes = sizeof(double) * std::max<Index>(size, 1);
  const bool large = bytes >= huge_page;
  void* memory = nullptr;
  if (posix_memalign(&memory, large ? huge_page : cache_line, bytes) != 0) throw std::bad_alloc();
  if (large) madvise(memory, bytes, MADV_HUGEPAGE);
  data_.reset(static_cast<double*>(memory));
  std::fill_n(data(), size, 0.0);
}

}  // namespace phaseline
