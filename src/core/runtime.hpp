#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace phaseline {

/// Owns MPI and PETSc for the life of the program. Collective.
/// While it exists, a failed MPI call aborts the job, so callers do not check return codes.
class Runtime {
 public:
  /// Which threads call MPI. Some transports are only available for `main_thread`.
  enum class MpiCallers : std::uint8_t { main_thread, any_thread };

  explicit Runtime(std::vector<std::string> petsc_options = {},
                   MpiCallers callers = MpiCallers::any_thread);
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
  ~Runtime();

  /// Whether mpirun or srun started this process.
  static bool launched();

 private:
  // PETSc keeps pointers into its arguments.
  std::vector<std::string> arguments_;
  std::vector<char*> pointers_;
};

/// Returns the user's PETSc options that can change a number, as in "-a_rtol 1e-3 -b", sorted and
/// with lowercase names. Options that only log, view, monitor or debug are left out. The value is
/// fixed when the Runtime starts, and is empty without one. Not collective.
std::string get_numerical_petsc_options();

/// Prints `message` and terminates every rank with exit status 1. Not collective.
[[noreturn]] void abort_job(std::string_view message);

}  // namespace phaseline
