#pragma once

#include <span>
#include <string>

#include "core/vector.hpp"

namespace phaseline {

/// Receives the arrays of a replayed trial, so that experiments need no files. Collective.
class ArraySink {
 public:
  virtual ~ArraySink() = default;

  virtual void put(const std::string& name, const Vector& vector) = 0;
  /// The indices of `space`, sorted by the position that their owners give them.
  virtual void put_order(const std::string& name, const Space& space,
                         std::span<const std::uint32_t> position) = 0;
  /// Every rank passes the same values.
  virtual void put_shared(const std::string& name, std::span<const double> values) = 0;
  /// One whole number for each of this rank's entries of `space`.
  virtual void put_indices(const std::string& name, const Space& space,
                           std::span<const Index> local) = 0;
  /// A matrix whose columns are split as in `domain`; `local` is column-major.
  virtual void put_matrix(const std::string& name, const Space& range, const Space& domain,
                          std::span<const double> local) = 0;
  virtual void note(const std::string& name, Index value) = 0;
};

}  // namespace phaseline
