#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "core/buffer.hpp"
#include "networks/layers.hpp"

namespace phaseline {

/// A matrix for many products with a few columns each. GEMM would rearrange it for every one, and
/// could not skip the inputs that are zero.
class PackedMatrix {
 public:
  PackedMatrix() = default;
  /// `column` gives each one's entries, which need only last until the next call.
  PackedMatrix(Index rows, Index columns, const std::function<const double*(Index)>& column);

  Index rows() const { return rows_; }
  Index columns() const { return columns_; }
  Batch<float> times(const Batch<float>& x) const;
  /// It packs the transpose when that is first needed.
  Batch<float> transposed_times(const Batch<float>& y) const;

 private:
  PackedMatrix(Index rows, Index columns);
  Index place(Index row, Index column) const;

  Index rows_ = 0;
  Index columns_ = 0;
  /// Panels of rows, each column-major.
  Buffer storage_;
  mutable std::unique_ptr<PackedMatrix> transpose_;
};

}  // namespace phaseline
