#pragma once

#include <exception>

#include "core/array_sink.hpp"
#include "io/hdf5.hpp"

namespace phaseline {

/// Writes arrays to an HDF5 file that `group` opened together, each rank its own part.
class ArrayFile : public ArraySink {
 public:
  ArrayFile(const hdf5::File& file, Communicator group) : file_(file), group_(std::move(group)) {}

  void put(const std::string& name, const Vector& vector) override;
  void put_order(const std::string& name, const Space& space,
                 std::span<const std::uint32_t> position) override;
  void put_shared(const std::string& name, std::span<const double> values) override;
  void put_indices(const std::string& name, const Space& space,
                   std::span<const Index> local) override;
  void put_matrix(const std::string& name, const Space& range, const Space& domain,
                  std::span<const double> local) override;
  void note(const std::string& name, Index value) override;

  /// Call this after the last array. A failed write is not thrown at once, since the other ranks
  /// would wait for this one in their next collective call. It is thrown here, on the ranks that
  /// had one, after all have arrived. Collective.
  void finish_writes() const;

 private:
  void write(const hdf5::Dataset& dataset, const std::vector<Range>& box,
             std::span<const double> values);

  const hdf5::File& file_;
  Communicator group_;
  std::exception_ptr write_error_;
};

}  // namespace phaseline
