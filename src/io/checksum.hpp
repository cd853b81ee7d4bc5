#pragma once

#include <optional>

#include "core/communicator.hpp"
#include "io/posix_file.hpp"

// The checksum of a stored file; see docs/result-format.md. It covers every byte after the HDF5
// user block that holds it, and is verified without libhdf5, which can loop forever on a damaged
// file. analysis/phaseline/checksum.py implements the same format.
namespace phaseline {

inline constexpr Index checksum_header_bytes = 512;
inline constexpr const char* checksum_algorithm = "xxh3-sum";
/// This root attribute tells a file whose header was zeroed from one that never had a header.
inline constexpr const char* checksum_attribute = "checksum_algorithm";

/// The contents of a file are not those that were written.
class DamagedFileError : public InputError {
 public:
  using InputError::InputError;
};

/// Returns the error for a file whose checksum is wrong or missing.
DamagedFileError make_checksum_error(const std::filesystem::path& path);

struct VerifiedFile {
  FileVersion version;
  /// Identifies the contents, also of a file without a header. It is 0 after `mark_verified`.
  std::uint64_t hash;
  bool has_header;
};

/// Compares the file with its checksum. In a file without one, it checks the structure that
/// libhdf5 does not. A process reads each version of a file once. Throws DamagedFileError, or
/// SystemError if the file cannot be read.
VerifiedFile verify_file(const std::filesystem::path& path);

/// Makes `verify_file` accept the current version of `path`, which another rank has verified.
void mark_verified(const std::filesystem::path& path);

/// Compares the file with its checksum, each rank reading a part. Returns false if it has no
/// header. Collective, and so are its errors.
bool verify_checksum(const Communicator& group, const std::filesystem::path& path);

/// Fills the user block of a closed HDF5 file, and returns the hash. With a `group` it is
/// collective, and each rank reads a part.
std::uint64_t write_checksum(const std::filesystem::path& path,
                             const std::optional<Communicator>& group = std::nullopt);

}  // namespace phaseline
