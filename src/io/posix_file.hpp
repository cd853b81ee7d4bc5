#pragma once

#include <compare>
#include <cstdint>
#include <filesystem>
#include <span>

#include "core/errors.hpp"
#include "core/index.hpp"

namespace phaseline {

/// A failed system call. It says nothing about the contents of the file.
class SystemError : public Error {
 public:
  explicit SystemError(int error_number);

  int get_error_number() const { return error_number_; }

 private:
  int error_number_;
};

/// Changes whenever a file is replaced or written to.
struct FileVersion {
  std::uint64_t device;
  std::uint64_t inode;
  Index size;
  Index modification_nanoseconds;
  Index change_nanoseconds;

  bool is_same_inode(const FileVersion& other) const {
    return device == other.device && inode == other.inode;
  }
  auto operator<=>(const FileVersion&) const = default;
};

/// Throws SystemError if `path` does not exist.
FileVersion get_file_version(const std::filesystem::path& path);

/// Owns a file descriptor. Every method throws SystemError if its system call fails.
class PosixFile {
 public:
  /// `flags` are those of open(2).
  PosixFile(const std::filesystem::path& path, int flags);
  PosixFile(PosixFile&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  PosixFile& operator=(PosixFile&&) = delete;
  ~PosixFile();

  int get_descriptor() const { return descriptor_; }
  FileVersion get_version() const;
  /// Returns the filled part of `buffer`, which is shorter only at the end of the file.
  std::string_view read_at(Index offset, std::span<char> buffer) const;
  void write_at(Index offset, std::string_view bytes) const;
  void flush_to_disk() const;

 private:
  int descriptor_;
};

}  // namespace phaseline
