#include "io/checksum.hpp"

#include <fcntl.h>
#include <xxhash.h>

#include <array>
#include <cstring>
#include <map>
#include <mutex>

namespace phaseline {
namespace {

constexpr std::string_view header_prefix = "phaseline checksum ";
constexpr Index hash_block_bytes = 1 << 20;

std::string format_header(std::uint64_t hash) {
  std::string header = fmt::format("{}{} {:016x}\n", header_prefix, checksum_algorithm, hash);
  header.resize(checksum_header_bytes);
  return header;
}

std::optional<std::string> read_header(const PosixFile& file) {
  std::array<char, checksum_header_bytes> buffer{};
  const std::string_view header = file.read_at(0, buffer);
  return header.starts_with(header_prefix) ? std::optional(std::string(header)) : std::nullopt;
}

/// Returns the sum of the hashes of the blocks in part `part` of `part_count`. Each block is seeded
/// with its index, so that the parts can be added in any order.
std::uint64_t hash_blocks(const PosixFile& file, int part = 0, int part_count = 1) {
  const Index bytes = std::max<Index>(file.get_version().size - checksum_header_bytes, 0);
  const Range blocks =
      even_share((bytes + hash_block_bytes - 1) / hash_block_bytes, part, part_count);
  std::vector<char> buffer(std::min(bytes, hash_block_bytes));
  std::uint64_t sum = 0;
  for (Index index = blocks.first; index < blocks.end(); ++index) {
    const std::string_view block =
        file.read_at(checksum_header_bytes + index * hash_block_bytes, buffer);
    sum += XXH3_64bits_withSeed(block.data(), block.size(), index);
  }
  return sum;
}

/// Collective, and so are its errors.
std::uint64_t hash_in_parallel(const Communicator& group, const std::filesystem::path& path) {
  std::uint64_t local_sum = 0;
  int error_number = 0;
  try {
    local_sum = hash_blocks(PosixFile(path, O_RDONLY), group.rank(), group.size());
  } catch (const SystemError& error) {
    error_number = error.get_error_number();
  }
  error_number = static_cast<int>(group.max(error_number));
  if (error_number != 0) throw SystemError(error_number);
  std::uint64_t sum = 0;
  for (const Index part : group.all_gather(static_cast<Index>(local_sum))) sum += part;
  return sum;
}

/// Walks the objects of the global heap collection at `offset` as H5HG__cache_heap_deserialize
/// does. Returns false where that would not advance, or would leave the collection. See "Global
/// Heap" in the HDF5 File Format Specification.
bool is_valid_heap(const PosixFile& file, Index offset, Index file_size) {
  // The collection and each of its objects start with 16 bytes, of which the last 8 are a size.
  constexpr std::uint64_t header_bytes = 16;
  const auto read_size = [](const char* header) {
    std::uint64_t size = 0;
    std::memcpy(&size, header + 8, sizeof size);
    return size;
  };
  std::vector<char> heap(header_bytes);
  file.read_at(offset, heap);
  const std::uint64_t heap_size = read_size(heap.data());
  if (heap_size < header_bytes) return false;
  if (std::cmp_greater(heap_size, file_size - offset)) return true;  // libhdf5 reports this
  heap.resize(heap_size);
  file.read_at(offset, heap);
  for (std::uint64_t position = header_bytes; position + header_bytes <= heap_size;) {
    const std::uint64_t size = read_size(&heap[position]);
    const bool is_free_space = heap[position] == 0 && heap[position + 1] == 0;
    if (size > heap_size - position || (is_free_space && size == 0)) return false;
    position += is_free_space ? size : header_bytes + (size + 7) / 8 * 8;
  }
  return true;
}

/// Global heaps hold the variable-length strings, and are found by their signature.
void validate_heaps(const PosixFile& file) {
  constexpr std::string_view signature("GCOL\1\0\0\0", 8);
  const Index file_size = file.get_version().size;
  std::vector<char> buffer(std::min(file_size, hash_block_bytes) + signature.size() - 1);
  for (Index offset = 0; offset < file_size; offset += hash_block_bytes) {
    const std::string_view block = file.read_at(offset, buffer);
    for (std::size_t match = block.find(signature); match != std::string_view::npos;
         match = block.find(signature, match + 1)) {
      const Index heap_offset = offset + static_cast<Index>(match);
      if (!is_valid_heap(file, heap_offset, file_size))
        throw DamagedFileError("its HDF5 global heap at byte {} is damaged", heap_offset);
    }
  }
}

/// The latest verified version of each path. The coordinator's thread shares it with the worker's.
class VerificationCache {
 public:
  std::optional<VerifiedFile> find(const std::filesystem::path& path, const FileVersion& version) {
    const std::scoped_lock lock(mutex_);
    const auto entry = files_.find(path.native());
    if (entry == files_.end() || entry->second.version != version) return std::nullopt;
    return entry->second;
  }

  void insert(const std::filesystem::path& path, const VerifiedFile& file) {
    const std::scoped_lock lock(mutex_);
    files_.insert_or_assign(path.native(), file);
  }

 private:
  std::mutex mutex_;
  std::map<std::string, VerifiedFile> files_;
};

VerificationCache verification_cache;

}  // namespace

DamagedFileError make_checksum_error(const std::filesystem::path& path) {
  return DamagedFileError(
      "its checksum does not match its contents, so it is damaged or was edited (if you edited it, "
      "run 'phaseline-analyze checksum --update {}')",
      path.string());
}

VerifiedFile verify_file(const std::filesystem::path& path) {
  if (const auto cached = verification_cache.find(path, get_file_version(path))) return *cached;
  const PosixFile file(path, O_RDONLY);
  const std::optional<std::string> header = read_header(file);
  const VerifiedFile verified{file.get_version(), hash_blocks(file), header.has_value()};
  if (!header) {
    validate_heaps(file);
  } else if (*header != format_header(verified.hash)) {
    throw make_checksum_error(path);
  }
  verification_cache.insert(path, verified);
  return verified;
}

void mark_verified(const std::filesystem::path& path) {
  const FileVersion version = get_file_version(path);
  if (!verification_cache.find(path, version)) verification_cache.insert(path, {version, 0, true});
}

bool verify_checksum(const Communicator& group, const std::filesystem::path& path) {
  std::string header;
  group.on_root([&] { header = read_header(PosixFile(path, O_RDONLY)).value_or(""); });
  header = group.broadcast(header);
  if (header.empty()) return false;
  if (header != format_header(hash_in_parallel(group, path))) throw make_checksum_error(path);
  return true;
}

std::uint64_t write_checksum(const std::filesystem::path& path,
                             const std::optional<Communicator>& group) {
  const std::uint64_t hash =
      group ? hash_in_parallel(*group, path) : hash_blocks(PosixFile(path, O_RDONLY));
  const auto write_header = [&] {
    const PosixFile file(path, O_WRONLY);
    file.write_at(0, format_header(hash));
    file.flush_to_disk();
  };
  if (group) {
    group->on_root(write_header);
  } else {
    write_header();
  }
  return hash;
}

}  // namespace phaseline
