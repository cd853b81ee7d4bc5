#pragma once

#include <algorithm>
#include <cmath>

#include "core/key.hpp"
#include "core/settings.hpp"
#include "core/vector.hpp"
#include "formulas/l1_curve.hpp"

// The l1 norm on one entry, for each kind of coefficient. Loops are templates over these types.
//   modulus    the entry's share of the norm
//   height     what a dual vector must keep below 1
//   shrink     the proximal map: what is left of an entry above a threshold
//   divergence shrink's, summed over the entry's reals
//   stiffness  e' J e, for J the Jacobian of shrink
// NAME_at works on entry j of an array of reals, since GCC does not vectorise over std::complex.
namespace phaseline {

// Exact, and with no comparison: GCC turns two on the same values into a branch, and then does not
// vectorise the loop.
inline double positive_part(double a) { return (a + std::abs(a)) / 2; }
inline double is_negative(double a) { return 0.5 - std::copysign(0.5, a); }

inline double inner(double a, double b) { return a * b; }
inline double inner(Complex a, Complex b) { return a.real() * b.real() + a.imag() * b.imag(); }

struct SignedL1 {
  using Entry = double;
  static double modulus(double w) { return std::abs(w); }
  static double height(double w) { return std::abs(w); }
  static double shrink(double w, double t) {
    return std::copysign(positive_part(std::abs(w) - t), w);
  }
  static double divergence(double w, double t) { return is_negative(t - std::abs(w)); }
  static double stiffness(double w, double t, double e) { return divergence(w, t) * e * e; }
  static double height_at(const double* reals, Index j) { return height(reals[j]); }
  static void shrink_at(double* reals, Index j, double t) { reals[j] = shrink(reals[j], t); }
};

struct NonnegativeL1 {
  using Entry = double;
  static double modulus(double w) { return std::abs(w); }
  static double height(double w) { return w; }
  static double shrink(double w, double t) { return positive_part(w - t); }
  static double divergence(double w, double t) { return is_negative(t - w); }
  static double stiffness(double w, double t, double e) { return divergence(w, t) * e * e; }
  static double height_at(const double* reals, Index j) { return height(reals[j]); }
  static void shrink_at(double* reals, Index j, double t) { reals[j] = shrink(reals[j], t); }
};

struct ComplexL1 {
  using Entry = Complex;
  static double modulus(Complex w) { return std::sqrt(inner(w, w)); }
  static double height(Complex w) { return modulus(w); }
  static Complex shrink(Complex w, double t) { return w * kept(w, t); }
  static double divergence(Complex w, double t) { return is_negative(t - modulus(w)) + kept(w, t); }
  static double stiffness(Complex w, double t, Complex e) {
    const double radial = inner(w, e) * inner(w, e) / (inner(w, w) + tiny);
    return (is_negative(t - modulus(w)) - kept(w, t)) * radial + kept(w, t) * inner(e, e);
  }

  static double height_at(const double* reals, Index j) {
    return std::sqrt(reals[2 * j] * reals[2 * j] + reals[2 * j + 1] * reals[2 * j + 1]);
  }
  static void shrink_at(double* reals, Index j, double t) {
    const double share = kept(height_at(reals, j), t);
    reals[2 * j] *= share;
    reals[2 * j + 1] *= share;
  }

 private:
  static constexpr double tiny = 1e-300;
  static double kept(double length, double t) {
    return positive_part(length - t) / (length + tiny);
  }
  static double kept(Complex w, double t) { return kept(modulus(w), t); }
};

/// Calls `work` with the type for these coefficients.
template <class Work>
decltype(auto) with_l1(Coefficients coefficients, Work work) {
  if (coefficients == Coefficients::complex) return work(ComplexL1{});
  return coefficients == Coefficients::nonnegative ? work(NonnegativeL1{}) : work(SignedL1{});
}

/// A vector's own entries, as that type has them.
template <class L1>
auto* entries_of(auto& vector) {
  return as_entries<typename L1::Entry>(vector.local()).data();
}

/// The key of every l1 solver, and what it amounts to with the signal's field.
Key nonnegative_key();
Coefficients coefficients_of(const Settings& settings);

}  // namespace phaseline
