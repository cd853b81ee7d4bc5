#pragma once

#include <filesystem>
#include <optional>
#include <thread>

#include "io/posix_file.hpp"

namespace phaseline {

/// An exclusive lock that a dead process does not keep.
///
/// It is a kernel lock and a lease. Under Lustre's `localflock` and NFS's `nolock` a kernel lock
/// excludes one node only, so the file also names the holder's host, and a thread renews its
/// modification time as a heartbeat. A job on another host takes over once the heartbeat stops.
class FileLock {
 public:
  /// Creates the file and its directory. Throws InputError, with `subject` in the message, if they
  /// cannot be written or another process holds the lock.
  FileLock(std::filesystem::path path, std::string subject);
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  /// Removes the file, and its directory if that is then empty.
  ~FileLock();

  /// Throws Error if the lock file was removed, or another job took over while this one was
  /// suspended. Call it before each write.
  void verify_ownership() const;

  static bool is_held(const std::filesystem::path& path);

 private:
  bool try_acquire();

  std::filesystem::path path_;
  std::string subject_;
  std::optional<PosixFile> file_;
  std::jthread heartbeat_;
};

}  // namespace phaseline
