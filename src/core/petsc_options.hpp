#pragma once

#include <string>

namespace phaseline {

/// Reads PETSc's global options database, and formats it as get_numerical_petsc_options describes.
std::string read_numerical_petsc_options();

}  // namespace phaseline
