#include "io/atomic_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <random>

#include "core/group_guard.hpp"
#include "io/checksum.hpp"

namespace phaseline {
namespace {

constexpr const char* scratch_extension = ".tmp";

void commit(const std::filesystem::path& scratch, const std::filesystem::path& path) {
  if (rename(scratch.c_str(), path.c_str()) != 0) throw SystemError(errno);
  try {
    PosixFile(absolute(path).parent_path(), O_RDONLY).flush_to_disk();
  } catch (const SystemError&) {  // NOLINT(bugprone-empty-catch)
    // Some file systems cannot sync a directory, and need not.
  }
}

/// Takes the file by value, so that it releases the library's lock on return.
void write_and_close(hdf5::File file, const FileWriter& write) {
  write(file);
  file.set_attribute(checksum_attribute, checksum_algorithm);
  file.close();
}

void write_in_parallel(const Communicator& writers, const std::filesystem::path& scratch,
                       const FileWriter& write) {
  GroupGuard guard(writers);
  std::optional<PosixFile> directory;
  guard.run_or_throw([&] { directory.emplace(absolute(scratch).parent_path(), O_PATH); });
  // Open MPI's MPI-IO overflows a buffer on a long path, and ROMIO takes what precedes a colon for
  // the type of the file system. A path through the descriptor is short, and has no colon.
  const std::string alias =
      fmt::format("/proc/self/fd/{}/{}", directory->get_descriptor(), scratch.filename().string());
  std::optional<hdf5::File> file;
  try {
    guard.run_or_throw([&] { file.emplace(hdf5::File::create(alias, writers)); });
    // Each step is collective, so no rank may start it after another rank has failed.
    guard.run_or_throw([&] { write(*file); });
    guard.run_or_throw([&] { file->flush(); });
    guard.run_or_throw([&] { file->close(); });
  } catch (...) {
    const bool is_open_on_all_ranks = writers.min(file && file->is_open() ? 1 : 0) > 0;
    if (is_open_on_all_ranks) file->close_mpi_file();
    if (file) file->abandon();
    throw;
  }
}

void clean_up_if_it_fails(const std::filesystem::path& path, const std::filesystem::path& scratch,
                          const std::function<void()>& steps) {
  std::signal(SIGXFSZ, SIG_IGN);  // a limit on file size then fails the write, not the process
  const auto remove_scratch = [&] {
    // Truncation frees the space even if the library has kept a descriptor.
    std::error_code absent;
    resize_file(scratch, 0, absent);
    remove(scratch, absent);
  };
  try {
    steps();
  } catch (const Error& error) {
    remove_scratch();
    throw Error("cannot write {}: {}", path.string(), error.what());
  } catch (...) {
    remove_scratch();
    throw;
  }
}

}  // namespace

std::uint64_t write_atomically(const std::filesystem::path& path,
                               const std::filesystem::path& scratch, const FileWriter& write) {
  std::uint64_t hash = 0;
  clean_up_if_it_fails(path, scratch, [&] {
    write_and_close(hdf5::File::create(scratch), write);
    hash = write_checksum(scratch);
    commit(scratch, path);
  });
  return hash;
}

void write_atomically(const Communicator& writers, const std::filesystem::path& path,
                      const std::filesystem::path& scratch, const FileWriter& write,
                      const FileWriter& finish) {
  if (writers.size() == 1) {
    write_atomically(path, scratch, [&](const hdf5::File& file) {
      write(file);
      finish(file);
    });
    return;
  }
  clean_up_if_it_fails(path, scratch, [&] {
    write_in_parallel(writers, scratch, write);
    writers.on_root([&] { write_and_close(hdf5::File::open_unverified(scratch, true), finish); });
    write_checksum(scratch, writers);
    writers.on_root([&] { commit(scratch, path); });
  });
}

std::filesystem::path make_scratch_path(const std::filesystem::path& directory) {
  std::random_device entropy;
  return directory /
         fmt::format("phaseline-{:08x}{:08x}{}", entropy(), entropy(), scratch_extension);
}

void remove_scratch_files(const std::filesystem::path& directory) {
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(directory, absent)) {
    if (entry.path().extension() == scratch_extension) remove(entry.path(), absent);
  }
}

std::filesystem::path scratch_beside(const Communicator& writers,
                                     const std::filesystem::path& path) {
  return writers.broadcast(make_scratch_path(path.parent_path()));
}

void print_warning(const std::string& message) {
  // Unlike fmt::print, this does not throw if standard error is a file on the full disk.
  std::fputs(fmt::format("phaseline warning: {}\n", message).c_str(), stderr);
}

}  // namespace phaseline
