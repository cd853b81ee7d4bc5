#include "core/errors.hpp"

#include <petscsys.h>

namespace phaseline {

void check_petsc(int code) {
  if (code == 0) return;
  const char* kind = nullptr;
  PetscErrorMessage(static_cast<PetscErrorCode>(code), &kind, nullptr);
  throw Error("PETSc error {}: {}", code, kind != nullptr ? kind : "unknown");
}

}  // namespace phaseline
