#include "operators/transforms/transposition.hpp"

#include <array>

#include "operators/transforms/quad.hpp"

namespace phaseline {
namespace {

constexpr Index cache_line = 8;  // reals

/// One direction of a transposition, for one kind of item.
template <bool Packs, Item Kind>
struct Mover : Transposition {
  static constexpr Index width = Kind == Item::real ? 1 : 2;
  /// The rows that make one Quad of a column, and the columns that make one of a row.
  static constexpr Index quad_rows = 4 / width;
  static constexpr Index quad_columns = Kind == Item::complex ? 2 : 4;

  double* matrix;
  double* block;

  double* in_block(Index row, Index column) const {
    return block + (column - columns.first) * column_stride + width * row;
  }

  double* in_matrix(Index row, Index column, Index part) const {
    if (Kind == Item::complex) return matrix + row * row_stride + 2 * column + part;
    return matrix + row * row_stride + (part == 0 ? column : row_length - 1 - column);
  }

  void move_item(Index row, Index column) const {
    for (Index part = 0; part < width; ++part) {
      double& there = *in_matrix(row, column, part);
      double& here = in_block(row, column)[part];
      (Packs ? here : there) = Packs ? there : here;
    }
  }

  void move_square(Index row, Index column) const {
    std::array<Quad, quad_columns> q;
    const auto is_backwards = [](Index i) { return Kind == Item::mirrored && i % 2 == 1; };
    const auto place = [&](Index i) {
      if (Kind != Item::mirrored) return in_matrix(row + i, column, 0);
      return in_matrix(row + i / 2, column + 3 * (i % 2), i % 2);
    };
    const auto oriented = [&](Index i, Quad quad) {
      return is_backwards(i) ? reversed(quad) : quad;
    };
#pragma GCC unroll 4
    for (Index i = 0; i < quad_columns; ++i)
      q[i] = Packs ? oriented(i, load(place(i))) : load(in_block(row, column + i));
    if constexpr (Kind == Item::complex) {
      q = {__builtin_shufflevector(q[0], q[1], 0, 1, 4, 5),
           __builtin_shufflevector(q[0], q[1], 2, 3, 6, 7)};
    } else {
      transpose(q[0], q[1], q[2], q[3]);
    }
#pragma GCC unroll 4
    for (Index i = 0; i < quad_columns; ++i)
      store(Packs ? q[i] : oriented(i, q[i]), Packs ? in_block(row, column + i) : place(i));
  }

  [[gnu::flatten]] void run() const {
    const Mover self = *this;              // which the stores cannot alias
    constexpr Index band = 2 * quad_rows;  // fills one cache line of each column
    const Index whole_rows = rows - rows % band;
    const Index whole_end = columns.end() - columns.count % quad_columns;
    for (Index row = 0; row < whole_rows; row += band) {
      for (Index column = self.columns.first; column < whole_end; column += quad_columns) {
        self.move_square(row, column);
        self.move_square(row + quad_rows, column);
      }
    }
    for (Index row = whole_end < columns.end() ? 0 : whole_rows; row < rows; ++row) {
      for (Index column = row < whole_rows ? whole_end : columns.first; column < columns.end();
           ++column)
        move_item(row, column);
    }
  }
};

template <bool Packs>
void move(const Transposition& shape, double* matrix, double* block) {
  if (shape.item == Item::real) Mover<Packs, Item::real>{shape, matrix, block}.run();
  if (shape.item == Item::complex) Mover<Packs, Item::complex>{shape, matrix, block}.run();
  if (shape.item == Item::mirrored) Mover<Packs, Item::mirrored>{shape, matrix, block}.run();
}

}  // namespace

void Transposition::pack(const double* matrix, double* block) const {
  move<true>(*this, const_cast<double*>(matrix), block);
}

void Transposition::unpack(const double* block, double* matrix) const {
  move<false>(*this, matrix, const_cast<double*>(block));
}

Index padded_length(Index reals) {
  return reals < 8 * cache_line ? reals : ((reals + cache_line - 1) / cache_line | 1) * cache_line;
}

}  // namespace phaseline
