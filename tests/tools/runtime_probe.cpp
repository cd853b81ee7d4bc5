// Exercises the parts of the runtime that need a process or a job of their own.
//
// Usage: runtime_probe MODE [PETSC_OPTION ...], where MODE is one of
//   options    prints the numerical PETSc options;
//   threads    prints the number of threads and of usable CPUs before MPI starts;
//   mpi_error  makes an invalid MPI call on rank 1, while the others wait for it;
//   ksp_error  throws on rank 1 inside a product of KSPSolve, while the others wait for it.
#include <petscksp.h>
#include <sched.h>

#include <filesystem>

#include "core/errors.hpp"
#include "core/group_guard.hpp"
#include "core/runtime.hpp"
#include "operators/operator.hpp"

namespace phaseline {
namespace {

/// The identity, computed with a reduction that rank 1 never reaches.
class FailingOperator : public Operator {
 public:
  explicit FailingOperator(const Space& space) : Operator(space, space) {}

  void multiply(std::span<const double> x, std::span<double> y) const override {
    if (domain().group.rank() == 1) throw Error("injected failure");
    domain().group.sum(1.0);
    std::ranges::copy(x, y.begin());
  }
  void multiply_adjoint(std::span<const double> y, std::span<double> x) const override {
    multiply(y, x);
  }
};

void solve_with_failing_operator(const Communicator& group) {
  const FailingOperator A(Space::even(group, 8));
  Vector right_side(A.range());
  std::ranges::fill(right_side.local(), 1.0);
  const Vector solution(A.domain());
  KSP solver = nullptr;
  check_petsc(KSPCreate(group.handle(), &solver));
  const std::unique_ptr<KSP, decltype([](KSP* owned) { KSPDestroy(owned); })> owner(&solver);
  check_petsc(KSPSetOperators(solver, A.handle(), A.handle()));
  check_petsc(KSPSetType(solver, KSPCG));
  A.check(KSPSolve(solver, right_side.handle(), solution.handle()));
}

void print_thread_and_cpu_counts() {
  cpu_set_t affinity{};
  sched_getaffinity(0, sizeof affinity, &affinity);
  fmt::print("{} {}\n", std::distance(std::filesystem::directory_iterator("/proc/self/task"), {}),
             CPU_COUNT(&affinity));
}

}  // namespace
}  // namespace phaseline

int main(int argc, char** argv) try {
  using namespace phaseline;
  if (argc < 2) return 2;
  const std::string mode = argv[1];
  if (mode == "threads") print_thread_and_cpu_counts();
  const Runtime runtime({argv + 2, argv + argc});
  GroupGuard guard(Communicator::world());
  const Communicator& group = guard.group();
  if (mode == "options") fmt::print("options: {}\n", get_numerical_petsc_options());
  if (mode == "ksp_error") guard.run_or_throw([&] { solve_with_failing_operator(group); });
  if (mode == "mpi_error") {
    double value = 0;
    group.broadcast_from(group.rank() == 1 ? group.size() : 1, std::span(&value, 1));
  }
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
