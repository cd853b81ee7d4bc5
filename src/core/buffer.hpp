#pragma once

#include <cstdlib>
#include <memory>
#include <span>

#include "core/index.hpp"

namespace phaseline {

/// Zeroed doubles at a fixed alignment, so that vectorised sums never depend on the address.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(Index size);

  Index size() const { return size_; }
  double* data() const { return data_.get(); }
  std::span<double> span() const { return {data(), static_cast<std::size_t>(size_)}; }

 private:
  struct Free {
    void operator()(double* data) const { std::free(data); }
  };
  std::unique_ptr<double, Free> data_;
  Index size_ = 0;
};

}  // namespace phaseline
