#pragma once

#include "operators/convolution/convolution.hpp"
#include "operators/operator.hpp"

// The multi-convolution as a linear map of either factor. Each product reads the other factor as it
// then is.
namespace phaseline {

/// N by K, row-major. Where no atom fits, products ignore an activation and adjoints give zero.
Space activation_space(const Convolution& convolution);
Space atom_space(const Convolution& convolution);

/// R -> R (x) D
std::unique_ptr<Operator> operator_in_activations(Convolution& convolution, const Vector& atoms);
/// D -> R (x) D
std::unique_ptr<Operator> operator_in_atoms(Convolution& convolution, const Vector& activations);

}  // namespace phaseline
