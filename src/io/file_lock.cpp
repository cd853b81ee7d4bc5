#include "io/file_lock.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <condition_variable>
#include <csignal>
#include <mutex>

#include "core/stopwatch.hpp"

namespace phaseline {
namespace {

constexpr std::chrono::seconds heartbeat_interval(1);
constexpr std::chrono::milliseconds lock_poll_interval(50);
/// A holder whose heartbeat stops for this long is dead.
constexpr double lease_seconds = 15;
/// The clocks of two nodes are assumed to differ by less than this.
constexpr double max_clock_skew_seconds = 300;

struct flock whole_file() {
  struct flock region{};
  region.l_type = F_WRLCK;
  region.l_whence = SEEK_SET;
  return region;
}

enum class KernelLock : std::uint8_t { acquired, busy, unsupported };

KernelLock try_kernel_lock(const PosixFile& file) {
  struct flock region = whole_file();
  if (fcntl(file.get_descriptor(), F_OFD_SETLK, &region) == 0) return KernelLock::acquired;
  return errno == EAGAIN || errno == EACCES ? KernelLock::busy : KernelLock::unsupported;
}

/// Returns nothing if the file is gone or, with O_EXCL, exists.
std::optional<PosixFile> try_open(const std::filesystem::path& path, int flags) {
  try {
    return PosixFile(path, flags);
  } catch (const SystemError& error) {
    const int number = error.get_error_number();
    if (number == ENOENT || number == ESTALE || number == EEXIST) return std::nullopt;
    throw;
  }
}

/// Opens the file, since only that makes an NFS client ask the server.
std::optional<FileVersion> fetch_version(const std::filesystem::path& path) {
  const std::optional<PosixFile> file = try_open(path, O_RDONLY);
  return file ? std::optional(file->get_version()) : std::nullopt;
}

/// Returns false if the file was removed or replaced after it was opened.
bool is_still_linked(const PosixFile& file, const std::filesystem::path& path) {
  try {
    const std::optional<FileVersion> linked = fetch_version(path);
    return linked && linked->is_same_inode(file.get_version());
  } catch (const SystemError& error) {
    if (error.get_error_number() == ESTALE) return false;
    throw;
  }
}

std::string get_host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::string read_holder_host(const PosixFile& file) {
  std::array<char, 256> buffer{};
  return std::string(file.read_at(0, buffer));
}

double get_age_seconds(const FileVersion& version) {
  const std::chrono::nanoseconds modified(version.modification_nanoseconds);
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch() -
                                       modified)
      .count();
}

/// Returns true as soon as the file differs from `version`, or false after `timeout_seconds`.
bool wait_for_heartbeat(const std::filesystem::path& path, const FileVersion& version,
                        double timeout_seconds) {
  for (const Stopwatch clock; clock.seconds() < timeout_seconds;) {
    std::this_thread::sleep_for(lock_poll_interval);
    if (fetch_version(path) != version) return true;
  }
  return false;
}

bool is_holder_dead(const PosixFile& file, const std::filesystem::path& path) {
  const KernelLock lock = try_kernel_lock(file);
  if (lock == KernelLock::busy) return false;
  const FileVersion version = file.get_version();
  const std::string host = read_holder_host(file);
  if (lock == KernelLock::acquired && host == get_host_name()) return true;
  if (get_age_seconds(version) > lease_seconds + max_clock_skew_seconds) return true;
  // A live holder writes its host right after it has created the file.
  return !wait_for_heartbeat(path, version, host.empty() ? 0.5 : lease_seconds);
}

void send_heartbeats(const std::stop_token& stop, int descriptor) {
  std::mutex mutex;
  std::condition_variable_any stopped;
  std::unique_lock lock(mutex);
  while (!stopped.wait_for(lock, stop, heartbeat_interval, [&] { return stop.stop_requested(); }))
    futimens(descriptor, nullptr);
}

}  // namespace

FileLock::FileLock(std::filesystem::path path, std::string subject)
    : path_(std::move(path)), subject_(std::move(subject)) {
  // The ranks of a job that was just killed can outlive their launcher by a moment.
  constexpr double timeout_seconds = 3;
  try {
    for (const Stopwatch clock; !try_acquire(); std::this_thread::sleep_for(lock_poll_interval)) {
      if (clock.seconds() > timeout_seconds) {
        throw InputError("another job is writing {}; wait for it, or choose another output",
                         subject_);
      }
    }
  } catch (const SystemError& error) {
    throw InputError("cannot write {}: {}", subject_, error.what());
  }
  heartbeat_ = std::jthread(send_heartbeats, file_->get_descriptor());
}

bool FileLock::try_acquire() {
  std::error_code failure;
  create_directories(path_.parent_path(), failure);
  if (failure) throw SystemError(failure.value());
  if (const std::optional<PosixFile> existing = try_open(path_, O_RDWR)) {
    if (!is_holder_dead(*existing, path_) || !is_still_linked(*existing, path_)) return false;
    // The new lock is another inode, so that a holder that was only suspended notices its loss.
    unlink(path_.c_str());
  }
  std::optional<PosixFile> created = try_open(path_, O_RDWR | O_CREAT | O_EXCL);
  if (!created || try_kernel_lock(*created) == KernelLock::busy) return false;
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    created->write_at(0, get_host_name());
    created->flush_to_disk();
  } catch (const SystemError&) {  // NOLINT(bugprone-empty-catch)
    // The disk is full. A finished study can still be shown, and any other fails at its first
    // write.
  }
  if (!is_still_linked(*created, path_)) return false;
  file_.emplace(std::move(*created));
  return true;
}

FileLock::~FileLock() {
  heartbeat_ = {};
  try {
    if (is_still_linked(*file_, path_)) unlink(path_.c_str());
  } catch (const SystemError&) {  // NOLINT(bugprone-empty-catch)
    // The next job removes the file.
  }
  file_.reset();
  rmdir(path_.parent_path().c_str());
}

void FileLock::verify_ownership() const {
  if (is_still_linked(*file_, path_)) return;
  throw Error("cannot write {}: its lock {} was removed, or another job has taken it over",
              subject_, path_.string());
}

bool FileLock::is_held(const std::filesystem::path& path) {
  try {
    const PosixFile file(path, O_RDONLY);
    struct flock region = whole_file();
    const bool has_kernel_locks = fcntl(file.get_descriptor(), F_OFD_GETLK, &region) == 0;
    if (has_kernel_locks && region.l_type != F_UNLCK) return true;
    const std::string host = read_holder_host(file);
    if (host.empty() || (has_kernel_locks && host == get_host_name())) return false;
    return get_age_seconds(file.get_version()) < lease_seconds;
  } catch (const SystemError&) {
    return false;
  }
}

}  // namespace phaseline
