#pragma once

#include "io/grid.hpp"
#include "sweep/input_layers.hpp"

namespace phaseline {

/// Turns each case into grids: one for each choice of components, with the keys that those take.
/// The choice starts from `families`, and goes on through the sections that components bring in.
/// `file` names the input in errors.
std::vector<Grid> build_grids(InputLayers& layers, const std::string& file,
                              const std::vector<Family>& families);

}  // namespace phaseline
