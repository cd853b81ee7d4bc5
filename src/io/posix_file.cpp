#include "io/posix_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <system_error>

namespace phaseline {
namespace {

template <class Code>
Code check_system_call(Code code) {
  if (code < 0) throw SystemError(errno);
  return code;
}

FileVersion to_file_version(const struct stat& status) {
  const auto to_nanoseconds = [](const timespec& time) {
    return time.tv_sec * 1'000'000'000 + time.tv_nsec;
  };
  return {status.st_dev, status.st_ino, status.st_size, to_nanoseconds(status.st_mtim),
          to_nanoseconds(status.st_ctim)};
}

}  // namespace

SystemError::SystemError(int error_number)
    : Error("{}", std::generic_category().message(error_number)), error_number_(error_number) {}

FileVersion get_file_version(const std::filesystem::path& path) {
  struct stat status{};
  check_system_call(stat(path.c_str(), &status));
  return to_file_version(status);
}

PosixFile::PosixFile(const std::filesystem::path& path, int flags)
    : descriptor_(check_system_call(open(path.c_str(), flags | O_CLOEXEC, 0666))) {}

PosixFile::~PosixFile() {
  if (descriptor_ >= 0) close(descriptor_);
}

FileVersion PosixFile::get_version() const {
  struct stat status{};
  check_system_call(fstat(descriptor_, &status));
  return to_file_version(status);
}

std::string_view PosixFile::read_at(Index offset, std::span<char> buffer) const {
  Index filled = 0;
  while (filled < std::ssize(buffer)) {
    const Index count = check_system_call(
        pread(descriptor_, &buffer[filled], buffer.size() - filled, offset + filled));
    if (count == 0) break;
    filled += count;
  }
  return {buffer.data(), static_cast<std::size_t>(filled)};
}

void PosixFile::write_at(Index offset, std::string_view bytes) const {
  while (!bytes.empty()) {
    const Index count = check_system_call(pwrite(descriptor_, bytes.data(), bytes.size(), offset));
    bytes.remove_prefix(count);
    offset += count;
  }
}

void PosixFile::flush_to_disk() const { check_system_call(fsync(descriptor_)); }

}  // namespace phaseline
