#pragma once

#include "operators/convolution/convolution.hpp"

namespace phaseline {

/// The atoms of length at most 1 that fit y best with these activations, to within `accuracy` in
/// |y - R (x) D|^2 / 2. An unused atom stays as it is. Collective.
std::vector<double> best_atoms(Convolution& convolution, const SignalWindow& y,
                               const Factors& factors, double accuracy);

/// What that keeps on each rank.
double atom_update_bytes(const AtomLayout& layout);

}  // namespace phaseline
