#pragma once

#include <memory>

#include "core/communicator.hpp"

namespace phaseline {

/// Carries tiles of columns between ranks. A tile belongs to one rank, and each rank has some rows
/// of it. A round goes either from parts to lines, or from lines to parts. All collective.
class TileTransport {
 public:
  struct Shape {
    Index columns;
    Index rows;
    Index width;  // reals in an item
  };
  /// This rank's rows of one tile, column after column.
  struct Part {
    double* data;
    Index column_stride;
  };

  /// Through shared memory for large tiles within a node, and otherwise by FFTW-MPI.
  static std::unique_ptr<TileTransport> make(const Communicator& group, Shape shape);
  virtual ~TileTransport() = default;

  /// To be written before `exchange`, or read after it.
  virtual Part outgoing_part(int owner) = 0;
  virtual Part incoming_part(int owner) = 0;
  /// A whole column of this rank's tile; valid until the next is asked for.
  virtual double* outgoing_line(Index column) = 0;
  virtual void finish_line(Index /*column*/) {}
  virtual double* incoming_line(Index column) = 0;

  virtual void exchange() = 0;
};

}  // namespace phaseline
