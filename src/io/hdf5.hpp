#pragma once

#include <cstdint>
#include <filesystem>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/communicator.hpp"
#include "core/table.hpp"
#include "io/checksum.hpp"

// The little of HDF5 that Phaseline needs. The library is not thread-safe, so an open file keeps
// other threads from opening any.
namespace phaseline::hdf5 {

/// The library cannot open the file: it is truncated, damaged, or of another format.
class InvalidFileError : public DamagedFileError {
 public:
  using DamagedFileError::DamagedFileError;
};

/// Owns an HDF5 identifier of any kind.
class Handle {
 public:
  /// Throws, with HDF5's reason, if the call that gave `id` failed.
  explicit Handle(std::int64_t id);
  Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, 0)) {}
  Handle& operator=(Handle&&) = delete;
  ~Handle();

  std::int64_t id() const { return id_; }
  /// Reports a failure, which the destructor cannot.
  void close();
  void abandon() { id_ = 0; }

 private:
  std::int64_t id_;
};

/// How numbers are stored. In memory they are always doubles, two for a complex one.
enum class Element : std::uint8_t { real, integer, flag, single, complex };

/// A dataset of numbers.
class Dataset {
 public:
  explicit Dataset(Handle handle) : handle_(std::move(handle)) {}

  Index size() const;
  std::vector<Index> shape() const;
  /// Returns true for a compound of (r, i), (re, im) or (real, imag).
  bool is_complex() const;
  /// Returns true for integers, reals, enums and complex numbers.
  bool is_numeric() const;
  bool has_attribute(const std::string& name) const;
  /// Writes a box, from values in row-major order.
  void write(const std::vector<Range>& box, std::span<const double> values) const;
  std::vector<double> read(const std::vector<Range>& box) const;
  /// Throws Error unless `values` has the size of the box.
  void read_into(const std::vector<Range>& box, std::span<double> values) const;

 private:
  friend class File;

  Handle handle_;
};

/// Writes a one-dimensional dataset in blocks, however few values each call brings.
class ColumnWriter {
 public:
  /// Tables stream through memory in blocks of this many rows.
  static constexpr Index block_rows = 1 << 16;

  explicit ColumnWriter(Dataset dataset) : dataset_(std::move(dataset)) {}

  /// Makes the next value go to `row`.
  void seek(Index row);
  void append(double value) {
    buffer_.push_back(value);
    if (std::ssize(buffer_) == block_rows) flush();
  }
  /// Call this after the last value.
  void flush();

 private:
  Dataset dataset_;
  Index first_row_ = 0;
  std::vector<double> buffer_;
};

/// Objects are named by their full path; groups come into being as needed.
class File {
 public:
  /// Reserves a user block for the checksum. Collective over `writers`, if there are any.
  static File create(const std::filesystem::path& path,
                     const std::optional<Communicator>& writers = std::nullopt);
  /// Verifies the file first. Throws DamagedFileError, or SystemError if it cannot be read.
  static File open(const std::filesystem::path& path);
  /// For a file that the caller has just written or verified.
  static File open_unverified(const std::filesystem::path& path, bool writable = false);
  /// This is where HDF5 reports a full disk.
  void flush() const;
  /// Flushes first.
  void close();
  bool is_open() const { return handle_.id() > 0; }
  /// Releases the descriptor and the disk space of a parallel file without the flush that HDF5's
  /// own close needs. Only `abandon` may follow. Collective.
  void close_mpi_file() const;
  /// Makes the destructor skip the close, which is collective for a parallel file.
  void abandon() { handle_.abandon(); }
  /// Returns the hash of the contents that `open` verified.
  std::uint64_t get_hash() const { return verified_.hash; }

  bool has_attribute(const std::string& name) const;
  void set_attribute(const std::string& name, const Value& value) const;
  Index integer_attribute(const std::string& name) const;
  std::string text_attribute(const std::string& name) const;

  bool has(const std::string& path) const;
  bool is_group(const std::string& path) const;
  /// What the root holds.
  std::vector<std::string> names() const;
  Dataset create_dataset(const std::string& path, Element element,
                         const std::vector<Index>& shape) const;
  Dataset dataset(const std::string& path) const;
  /// Opens a dataset with a chunk cache that holds all the chunks across one row, so that reading
  /// it by rows decompresses each chunk once.
  Dataset open_for_row_reads(const std::string& path) const;
  /// Keeps the chunk cache of a compressed dataset after this file is closed, for a caller that
  /// opens the file again for each row. The process keeps the latest few.
  void retain_chunk_cache(const std::string& path) const;
  void write(const std::string& path, Element element, std::span<const double> values) const;
  std::vector<double> read(const std::string& path) const;
  /// An enum whose members are numbered from 0.
  void write_categories(const std::string& path, std::span<const std::string_view> names,
                        std::span<const std::int8_t> codes) const;
  void write_texts(const std::string& path, const std::vector<std::string>& texts) const;
  std::vector<std::string> read_texts(const std::string& path) const;
  /// A group with one dataset for each column, which remembers their order.
  void write_table(const std::string& path, const Table& table) const;
  void create_group(const std::string& path) const;

 private:
  using Lock = std::unique_lock<std::recursive_mutex>;

  File(Lock lock, Handle handle) : lock_(std::move(lock)), handle_(std::move(handle)) {}
  Handle create(const std::string& path, std::int64_t type, const std::vector<Index>& shape) const;

  Lock lock_;
  Handle handle_;
  VerifiedFile verified_{};
};

/// Call this before MPI starts. After a failed close, HDF5 1.10 crashes in its own clean-up, which
/// it otherwise hooks into both exit and MPI_Finalize.
void initialize();

std::string library_version();

}  // namespace phaseline::hdf5
