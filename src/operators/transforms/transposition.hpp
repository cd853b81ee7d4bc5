#pragma once

#include <cstdint>

#include "core/index.hpp"

namespace phaseline {

/// What a matrix's rows are made of.
enum class Item : std::uint8_t {
  real,
  complex,
  mirrored,  // entry j of a real row, with entry j from its end
};

/// Some columns of a row-major matrix, and a block that holds each of them contiguously.
struct Transposition {
  Item item;
  Index rows;
  Range columns;
  // In reals: a row's length, the step between rows, and the step between the block's columns.
  Index row_length;
  Index row_stride;
  Index column_stride;

  void pack(const double* matrix, double* block) const;
  void unpack(const double* block, double* matrix) const;
};

/// An odd number of cache lines, so that long lines laid end to end fall into different cache sets.
Index padded_length(Index reals);

}  // namespace phaseline
