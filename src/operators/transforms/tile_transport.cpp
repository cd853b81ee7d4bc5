#include "operators/transforms/tile_transport.hpp"

#include <fftw3-mpi.h>

#include <optional>

#include "core/shared_memory.hpp"
#include "operators/transforms/line_transform.hpp"
#include "operators/transforms/transposition.hpp"

namespace phaseline {
namespace {

/// Ranks write straight into each other's tiles, so nothing is copied. Two tiles take turns, which
/// lets one synchronisation a round suffice.
class DirectTransport : public TileTransport {
 public:
  /// Returns the number of doubles in one tile.
  static Index get_tile_size(Shape shape) {
    return shape.columns * padded_length(shape.width * shape.rows);
  }

  /// `shared` holds two tiles for each rank. A group of one rank passes none.
  DirectTransport(const Communicator& group, Shape shape, std::optional<SharedMemory> shared)
      : rank_(group.rank()),
        first_real_(shape.width * even_share(shape.rows, rank_, group.size()).first),
        stride_(padded_length(shape.width * shape.rows)),
        tile_size_(get_tile_size(shape)),
        shared_(std::move(shared)) {
    if (!shared_) own_ = Buffer(tile_size_);
  }

  Part outgoing_part(int owner) override { return {tile(owner, turn_) + first_real_, stride_}; }
  Part incoming_part(int owner) override { return {tile(owner, 1 - turn_) + first_real_, stride_}; }
  double* outgoing_line(Index column) override { return tile(rank_, turn_) + column * stride_; }
  double* incoming_line(Index column) override { return tile(rank_, 1 - turn_) + column * stride_; }

  void exchange() override {
    if (shared_) shared_->synchronize();
    turn_ = 1 - turn_;
  }

 private:
  double* tile(int owner, Index turn) const {
    return shared_ ? shared_->of(owner) + turn * tile_size_ : own_.data();
  }

  int rank_;
  Index first_real_;
  Index stride_;
  Index tile_size_;
  Index turn_ = 0;
  std::optional<SharedMemory> shared_;
  Buffer own_;
};

/// The transposition of a square matrix of equal blocks, with one row of them on each rank.
class MessageTransport : public TileTransport {
 public:
  MessageTransport(const Communicator& group, Shape shape)
      : ranks_(group.size()),
        shape_(shape),
        segment_(padded_length(shape.width * even_share(shape.rows, 0, ranks_).count)),
        outgoing_(ranks_ * shape.columns * segment_),
        incoming_(outgoing_.size()),
        line_(shape.width * shape.rows),
        plan_(plan(group)) {}

  Part outgoing_part(int owner) override { return {segment(outgoing_, owner, 0), segment_}; }
  Part incoming_part(int owner) override { return {segment(incoming_, owner, 0), segment_}; }
  double* outgoing_line(Index /*column*/) override { return line_.data(); }

  void finish_line(Index column) override {
    for (int rank = 0; rank < ranks_; ++rank)
      std::ranges::copy(piece(rank), segment(outgoing_, rank, column));
  }

  double* incoming_line(Index column) override {
    for (int rank = 0; rank < ranks_; ++rank) {
      std::copy_n(segment(incoming_, rank, column), piece(rank).size(), piece(rank).begin());
    }
    return line_.data();
  }

  void exchange() override { fftw_execute(plan_.get()); }

 private:
  fftw_plan plan(const Communicator& group) const {
    fftw_mpi_init();
    return fftw_mpi_plan_many_transpose(
        ranks_, ranks_, shape_.columns * segment_, 1, 1, outgoing_.data(), incoming_.data(),
        group.handle(),
        FFTW_ESTIMATE | FFTW_DESTROY_INPUT | FFTW_MPI_TRANSPOSED_IN | FFTW_MPI_TRANSPOSED_OUT);
  }

  double* segment(const Buffer& blocks, int rank, Index column) const {
    return blocks.data() + (rank * shape_.columns + column) * segment_;
  }

  /// One rank's rows of the line.
  std::span<double> piece(int rank) const {
    const Range rows = even_share(shape_.rows, rank, ranks_);
    return line_.span().subspan(shape_.width * rows.first, shape_.width * rows.count);
  }

  int ranks_;
  Shape shape_;
  Index segment_;
  Buffer outgoing_;
  Buffer incoming_;
  Buffer line_;
  FftwPlan plan_;
};

}  // namespace

std::unique_ptr<TileTransport> TileTransport::make(const Communicator& group, Shape shape) {
  if (group.size() == 1) return std::make_unique<DirectTransport>(group, shape, std::nullopt);
  // Below this, setting up shared memory costs more than the copies that it saves.
  constexpr Index large_tile = 1 << 13;
  if (shape.columns * shape.rows * shape.width >= large_tile) {
    if (auto shared = SharedMemory::try_allocate(group, 2 * DirectTransport::get_tile_size(shape)))
      return std::make_unique<DirectTransport>(group, shape, std::move(shared));
  }
  return std::make_unique<MessageTransport>(group, shape);
}

}  // namespace phaseline
