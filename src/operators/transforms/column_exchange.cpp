#include "operators/transforms/column_exchange.hpp"

namespace phaseline {
namespace {

Index divide_up(Index total, Index parts) { return (total + parts - 1) / parts; }

/// Wide enough to stream from memory, and for messages of 32 KiB on a large group.
Index choose_tile_columns(Index rows_each, Index columns_each, Index width) {
  const Index reals = std::max<Index>(64, 4096 / rows_each);
  return std::min(columns_each, reals / width);
}

}  // namespace

ColumnExchange::ColumnExchange(Communicator group, Index rows, Index columns, Item item,
                               Index stride)
    : group_(std::move(group)),
      rows_(rows),
      columns_(columns),
      item_(item),
      stride_(stride),
      width_(item == Item::real ? 1 : 2),
      tile_columns_(choose_tile_columns(divide_up(rows, group_.size()),
                                        divide_up(columns, group_.size()), width_)),
      rounds_(divide_up(divide_up(columns, group_.size()), tile_columns_)),
      transport_(TileTransport::make(group_, {tile_columns_, rows, width_})) {}

Range ColumnExchange::tile(int rank, Index round) const {
  const Range share = even_share(columns_, rank, group_.size());
  const Index first = std::min(share.first + round * tile_columns_, share.end());
  return {first, std::min(tile_columns_, share.end() - first)};
}

Transposition ColumnExchange::transposition(int owner, Index round, Index column_stride) const {
  return {item_, local_rows().count, tile(owner, round), width_ * columns_, stride_, column_stride};
}

void ColumnExchange::read(const double* matrix, const Visit& visit) const {
  for (Index round = 0; round < rounds_; ++round) {
    for (int owner = 0; owner < group_.size(); ++owner) {
      const auto [block, column_stride] = transport_->outgoing_part(owner);
      transposition(owner, round, column_stride).pack(matrix, block);
    }
    transport_->exchange();
    const Range own = tile(group_.rank(), round);
    for (Index j = 0; j < own.count; ++j) visit(own.first + j, transport_->incoming_line(j));
  }
}

void ColumnExchange::write(double* matrix, const Visit& fill) const {
  for (Index round = 0; round < rounds_; ++round) {
    const Range own = tile(group_.rank(), round);
    for (Index j = 0; j < own.count; ++j) {
      fill(own.first + j, transport_->outgoing_line(j));
      transport_->finish_line(j);
    }
    transport_->exchange();
    for (int owner = 0; owner < group_.size(); ++owner) {
      const auto [block, column_stride] = transport_->incoming_part(owner);
      transposition(owner, round, column_stride).unpack(block, matrix);
    }
  }
}

}  // namespace phaseline
