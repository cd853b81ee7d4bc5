#pragma once

#include <complex>

namespace phaseline {

/// exp(z^2) erfc(z) for Re z >= 0, which neither the standard library nor Boost has.
std::complex<double> erfcx(std::complex<double> z);

inline double erfcx(double x) { return erfcx(std::complex(x)).real(); }

}  // namespace phaseline
