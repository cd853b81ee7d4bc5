#pragma once

#include <functional>

#include "core/vector.hpp"
#include "operators/transforms/tile_transport.hpp"
#include "operators/transforms/transposition.hpp"

namespace phaseline {

inline Item item_of(Field field) { return field == Field::real ? Item::real : Item::complex; }

/// Presents the columns of a row-major matrix, whose rows are shared out over a group, as
/// contiguous lines that are shared out too. It works a few columns at a time, so the transposed
/// matrix never exists, and each piece is sent and transformed while it is in the cache.
class ColumnExchange {
 public:
  using Visit = std::function<void(Index column, double* line)>;

  /// `columns` counts items, and `stride` the reals from one row to the next. Collective.
  ColumnExchange(Communicator group, Index rows, Index columns, Item item, Index stride);

  Range local_rows() const { return even_share(rows_, group_.rank(), group_.size()); }
  Range local_columns() const { return even_share(columns_, group_.rank(), group_.size()); }

  /// Shows `visit` each of this rank's columns, in order. Collective.
  void read(const double* matrix, const Visit& visit) const;
  /// The adjoint: has `fill` make each column, and stores it. Collective.
  void write(double* matrix, const Visit& fill) const;

 private:
  /// The columns that `rank` handles in this round.
  Range tile(int rank, Index round) const;
  Transposition transposition(int owner, Index round, Index column_stride) const;

  Communicator group_;
  Index rows_;
  Index columns_;
  Item item_;
  Index stride_;
  Index width_;  // reals in an item
  Index tile_columns_;
  Index rounds_;
  std::unique_ptr<TileTransport> transport_;
};

}  // namespace phaseline
