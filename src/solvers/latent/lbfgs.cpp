#include "solvers/latent/lbfgs.hpp"

#include <petsctao.h>
#include <algorithm>
#include <cmath>
#include <exception>

#include "core/errors.hpp"
#include "core/vector.hpp"

namespace phaseline {
namespace {

struct TaoContext {
  const SmoothFunction& function;
  Index left;
  std::exception_ptr failure = nullptr;  // carried past PETSc's C frames
};

PetscErrorCode evaluate_for_tao(Tao tao, Vec point, PetscReal* value, Vec gradient, void* data) {
  TaoContext& context = *static_cast<TaoContext*>(data);
  const double* entries = nullptr;
  double* slopes = nullptr;
  PetscInt size = 0;
  PetscFunctionBeginUser;
  PetscCall(VecGetLocalSize(point, &size));
  PetscCall(VecGetArrayRead(point, &entries));
  PetscCall(VecGetArray(gradient, &slopes));
  *value = HUGE_VAL;
  try {
    if (context.left-- > 0 && !context.failure)
      *value = context.function(std::span(entries, size), std::span(slopes, size));
  } catch (...) {
    context.failure = std::current_exception();
  }
  // TAO takes a value that is not finite for an error, and a huge one for a step too far.
  if (!std::isfinite(*value) ||
      !std::all_of(slopes, slopes + size, [](double slope) { return std::isfinite(slope); })) {
    *value = 1e30;
    std::fill_n(slopes, size, 0.0);
  }
  if (context.left < 0 || context.failure) PetscCall(TaoSetMaximumIterations(tao, 0));
  PetscCall(VecRestoreArray(gradient, &slopes));
  PetscCall(VecRestoreArrayRead(point, &entries));
  PetscFunctionReturn(PetscErrorCode{});
}

}  // namespace

void minimise_by_lbfgs(const SmoothFunction& function, std::span<const double> start,
                       Index evaluations) {
  Vector point(Space::even(Communicator::self(), std::ssize(start)));
  std::ranges::copy(start, point.local().begin());
  Tao tao = nullptr;
  check_petsc(TaoCreate(PETSC_COMM_SELF, &tao));
  const std::unique_ptr<Tao, decltype([](Tao* owned) { TaoDestroy(owned); })> owner(&tao);
  TaoContext context{function, evaluations};
  // Before the type, whose line search copies the prefix when it is created.
  check_petsc(TaoSetOptionsPrefix(tao, "lbfgs_"));
  check_petsc(TaoSetType(tao, TAOLMVM));
  check_petsc(TaoSetSolution(tao, point.handle()));
  check_petsc(TaoSetObjectiveAndGradient(tao, nullptr, evaluate_for_tao, &context));
  check_petsc(TaoSetTolerances(tao, 0, 0, 1e-7));
  check_petsc(TaoSetMaximumIterations(tao, PETSC_MAX_INT));
  check_petsc(TaoSetMaximumFunctionEvaluations(tao, PETSC_MAX_INT));
  check_petsc(TaoSetFromOptions(tao));
  const int code = TaoSolve(tao);
  if (context.failure) std::rethrow_exception(context.failure);
  check_petsc(code);
}

}  // namespace phaseline
