#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace phaseline {

/// What l1 minimisation knows of the nonzero entries.
enum class Coefficients : std::uint8_t { real, nonnegative, complex };
inline constexpr std::array<std::string_view, 3> coefficient_names = {"signed", "nonnegative",
                                                                      "complex"};

/// The asymptotic transition of Donoho and Tanner, in the form of Donoho, Maleki and Montanari
/// (2009): the m/N at which recovery of a fraction `epsilon` = k/N of nonzeros sets in.
double l1_critical_delta(double epsilon, Coefficients coefficients);

/// The same curve as k/m against m/N, for 0 < delta <= 1.
double l1_critical_rho(double delta, Coefficients coefficients);

/// The soft threshold, in deviations of each real of the noise, with which AMP reaches that curve.
double l1_minimax_threshold(double delta, Coefficients coefficients);

}  // namespace phaseline
