#pragma once

#include "networks/layers.hpp"

namespace phaseline {

// What turns a convolution into a matrix product. Outside the image there are zeros.

/// In place of each pixel, the window round it, row-major.
template <class Real>
Batch<Real> patches(const Wiring& wiring, const Batch<Real>& images);

/// The adjoint.
template <class Real>
Batch<Real> add_patches(const Wiring& wiring, const Batch<Real>& windows);

}  // namespace phaseline
