#pragma once

#include <filesystem>
#include <functional>

#include "io/hdf5.hpp"

namespace phaseline {

using FileWriter = std::function<void(const hdf5::File&)>;

/// Writes an HDF5 file so that `path` holds either all of it or what it held before, whatever
/// happens: write `scratch`, which must be on the same file system, add the checksum, fsync it, and
/// rename it. Returns the hash in the checksum.
std::uint64_t write_atomically(const std::filesystem::path& path,
                               const std::filesystem::path& scratch, const FileWriter& write);

/// The same, with all `writers` in `write`. The root then calls `finish` alone, since parallel
/// HDF5 cannot write text of variable length. The file name of `scratch` must come from
/// `make_scratch_path`. Collective, and so are its errors.
void write_atomically(const Communicator& writers, const std::filesystem::path& path,
                      const std::filesystem::path& scratch, const FileWriter& write,
                      const FileWriter& finish);

/// Returns a path in `directory` with a short file name that no job on any node uses.
std::filesystem::path make_scratch_path(const std::filesystem::path& directory);

/// Removes the scratch files that killed jobs left in `directory`, which the caller has locked.
void remove_scratch_files(const std::filesystem::path& directory);

/// Returns a scratch path in the directory of `path`, the same on all `writers`. Collective.
std::filesystem::path scratch_beside(const Communicator& writers,
                                     const std::filesystem::path& path);

/// Reports a failure that the job survives.
void print_warning(const std::string& message);

}  // namespace phaseline
