#include "networks/packed_matrix.hpp"

#include "networks/tile_product.hpp"

namespace phaseline {
namespace {

constexpr Index panel_height = tile_height<float>;

float* floats_of(const Buffer& buffer) { return reinterpret_cast<float*>(buffer.data()); }

}  // namespace

PackedMatrix::PackedMatrix(Index rows, Index columns)
    : rows_(rows),
      columns_(columns),
      storage_((rows + panel_height - 1) / panel_height * panel_height / 2 * columns) {}

PackedMatrix::PackedMatrix(Index rows, Index columns,
                           const std::function<const double*(Index)>& column)
    : PackedMatrix(rows, columns) {
  for (Index j = 0; j < columns; ++j) {
    const double* entries = column(j);
    for (Index first = 0; first < rows; first += panel_height) {
      float* target = floats_of(storage_) + place(first, j);
      const Index count = std::min(panel_height, rows - first);
#pragma omp simd
      for (Index i = 0; i < count; ++i) target[i] = static_cast<float>(entries[first + i]);
    }
  }
}

Index PackedMatrix::place(Index row, Index column) const {
  return (row / panel_height * columns_ + column) * panel_height + row % panel_height;
}

Batch<float> PackedMatrix::times(const Batch<float>& x) const {
  Eigen::ArrayXf sizes = Eigen::ArrayXf::Zero(columns_);
  for (const auto& column : x.colwise()) sizes += column.array().abs();
  std::vector<std::int32_t> active(columns_);
  std::size_t count = 0;
  for (Index j = 0; j < columns_; ++j) {
    active[count] = static_cast<std::int32_t>(j);
    count += sizes[j] != 0 ? 1 : 0;
  }
  Batch<float> y(rows_, x.cols());
  for (Index first = 0; first < rows_; first += panel_height) {
    TileProduct<float>{.left = floats_of(storage_) + place(first, 0),
                       .left_step = panel_height,
                       .rows = std::min(panel_height, rows_ - first),
                       .right = x.data(),
                       .right_step = 1,
                       .right_stride = columns_,
                       .columns = x.cols(),
                       .depth = static_cast<Index>(count),
                       .terms = active.data(),
                       .out = y.data() + first,
                       .out_stride = rows_}
        .run();
  }
  return y;
}

Batch<float> PackedMatrix::transposed_times(const Batch<float>& y) const {
  if (transpose_) return transpose_->times(y);
  transpose_.reset(
      new PackedMatrix(columns_, rows_));  // NOLINT(modernize-make-unique): it is private
  using Tile = Eigen::Map<Batch<float>, 0, Eigen::OuterStride<panel_height>>;
  for (Index i = 0; i < rows_; i += panel_height) {
    for (Index j = 0; j < columns_; j += panel_height) {
      const Index height = std::min(panel_height, rows_ - i);
      const Index width = std::min(panel_height, columns_ - j);
      Tile(floats_of(transpose_->storage_) + transpose_->place(j, i), width, height) =
          Tile(floats_of(storage_) + place(i, j), height, width).transpose();
    }
  }
  return transpose_->times(y);
}

}  // namespace phaseline
