#include "core/runtime.hpp"

#include <cblas.h>
#include <malloc.h>
#include <petscsys.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>

#include "core/communicator.hpp"
#include "core/errors.hpp"
#include "core/petsc_options.hpp"

namespace phaseline {
namespace {

std::string numerical_petsc_options;

long get_integer_variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? 0 : std::strtol(value, nullptr, 10);
}

/// Returns the number of tasks if srun started this very process, and 0 otherwise, as in a shell
/// that srun started.
long get_srun_task_count() {
  return get_integer_variable("SLURM_TASK_PID") == getpid()
             ? get_integer_variable("SLURM_STEP_NUM_TASKS")
             : 0;
}

void configure_singleton() {
  // A singleton needs neither ssh nor a probe of the network.
  setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
  setenv("OMPI_MCA_pml", "ob1", 0);
  // With this variable, Open MPI 4 expects a PMI server and aborts without one.
  unsetenv("SLURM_STEP_ID");
}

// NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the signature
void abort_on_mpi_error(MPI_Comm* /*communicator*/, int* code, ...) {
  std::array<char, MPI_MAX_ERROR_STRING> description{};
  int length = 0;
  MPI_Error_string(*code, description.data(), &length);
  abort_job(fmt::format("an MPI call failed on rank {}: {}", Communicator::world().rank(),
                        description.data()));
}

/// Replaces MPI_ERRORS_RETURN, which PetscInitialize sets. Derived communicators inherit it.
void install_mpi_error_handler() {
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  MPI_Comm_create_errhandler(abort_on_mpi_error, &handler);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
  MPI_Errhandler_free(&handler);
}

}  // namespace

bool Runtime::launched() {
  return std::getenv("PMIX_RANK") != nullptr || std::getenv("PMI_RANK") != nullptr;
}

Runtime::Runtime(std::vector<std::string> petsc_options, MpiCallers callers)
    : arguments_(std::move(petsc_options)) {
  const long srun_task_count = get_srun_task_count();
  if (!launched() && srun_task_count <= 1) configure_singleton();
  // Ranks already fill the cores, and threaded BLAS changes the bits of sums.
  openblas_set_num_threads(1);
  // Trials free and allocate the same blocks; handing them back costs a page fault per 4 KiB.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 1 << 30);

  // Open MPI 5 sizes a file as it starts; under a limit on file size, it can do without.
  std::signal(SIGXFSZ, SIG_IGN);
  const int required =
      callers == MpiCallers::any_thread ? MPI_THREAD_MULTIPLE : MPI_THREAD_FUNNELED;
  int granted = 0;
  MPI_Init_thread(nullptr, nullptr, required, &granted);
  if (granted < required) {
    throw Error("this MPI library lacks {}",
                required == MPI_THREAD_MULTIPLE ? "MPI_THREAD_MULTIPLE" : "MPI_THREAD_FUNNELED");
  }
  if (srun_task_count > 1 && Communicator::world().size() == 1) {
    throw Error("srun started {} tasks, but MPI_COMM_WORLD has 1 rank; use srun --mpi=pmix",
                srun_task_count);
  }

  arguments_.insert(arguments_.begin(), {"phaseline", "-no_signal_handler"});
  for (std::string& argument : arguments_) pointers_.push_back(argument.data());
  int count = static_cast<int>(pointers_.size());
  pointers_.push_back(nullptr);
  char** values = pointers_.data();
  check_petsc(PetscInitialize(&count, &values, nullptr, nullptr));
  check_petsc(PetscPushErrorHandler(PetscReturnErrorHandler, nullptr));
  install_mpi_error_handler();
  numerical_petsc_options = read_numerical_petsc_options();
}

Runtime::~Runtime() {
  PetscFinalize();
  MPI_Finalize();
}

std::string get_numerical_petsc_options() { return numerical_petsc_options; }

void abort_job(std::string_view message) {
  fmt::print(stderr, "\nphaseline: {}\n", message);
  MPI_Abort(MPI_COMM_WORLD, 1);
  std::_Exit(1);
}

}  // namespace phaseline
