#pragma once

#include <cmath>
#include <compare>

#include "networks/vector_tape.hpp"
#include "operators/operator.hpp"

namespace phaseline {

// What a solver does with Vectors and doubles, on a tape. One that is a template over its type of
// vector V then has a gradient. Branches go by the values, so that is the gradient of its path.

class TracedNumber {
 public:
  TracedNumber(double constant = 0) : value_(constant) {}  // NOLINT(*-explicit-*): as for a double
  /// The result of a primitive.
  TracedNumber(Tape& tape, double value)
      : value_(value), tape_(&tape), node_(&tape.variable(value)) {}

  double value() const { return value_; }
  bool is_constant() const { return node_ == nullptr; }
  std::optional<double> gradient() const { return node_->gradient; }
  void add_gradient(double term) const;

  /// A function of a and b with this value and these slopes.
  static TracedNumber of(double value, const TracedNumber& a, double a_slope, const TracedNumber& b,
                         double b_slope);

  friend auto operator<=>(const TracedNumber& a, const TracedNumber& b) {
    return a.value_ <=> b.value_;
  }

 private:
  double value_;
  Tape* tape_ = nullptr;
  Traced<double>* node_ = nullptr;
};

TracedNumber operator+(const TracedNumber& a, const TracedNumber& b);
TracedNumber operator-(const TracedNumber& a, const TracedNumber& b);
TracedNumber operator*(const TracedNumber& a, const TracedNumber& b);
TracedNumber operator/(const TracedNumber& a, const TracedNumber& b);
TracedNumber square_root(const TracedNumber& a);

void combine(const TracedNumber& a, const TracedVector& u, const TracedNumber& b,
             const TracedVector& v, TracedVector& w);
inline void copy(const TracedVector& from, TracedVector& to) { combine(1, from, 0, from, to); }
inline void scale(const TracedNumber& factor, TracedVector& v) { combine(factor, v, 0, v, v); }
inline void axpy(const TracedNumber& factor, const TracedVector& u, TracedVector& v) {
  combine(factor, u, 1, v, v);
}
inline void aypx(const TracedNumber& factor, const TracedVector& u, TracedVector& v) {
  combine(1, u, factor, v, v);
}
TracedNumber norm(const TracedVector& v);
TracedNumber distance(const TracedVector& u, const TracedVector& v);
void apply(const Operator& A, const TracedVector& x, TracedVector& y);
void adjoint(const Operator& A, const TracedVector& y, TracedVector& x);

/// A function of `input` that was computed elsewhere. `pullback` turns the gradient of the value,
/// which must outlive the tape, into that of the input.
TracedVector traced_map(const TracedVector& input, const Vector& value,
                        std::function<void(const Vector&, Vector&)> pullback);

// The same words for plain values.

template <class V>
using NumberOf = std::conditional_t<std::is_same_v<V, Vector>, double, TracedNumber>;

inline double square_root(double a) { return std::sqrt(a); }
inline void apply(const Operator& A, const Vector& x, Vector& y) { A.apply(x, y); }
inline void adjoint(const Operator& A, const Vector& y, Vector& x) { A.adjoint(y, x); }

inline double value_of(double a) { return a; }
inline double value_of(const TracedNumber& a) { return a.value(); }
// NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): solvers pass their members
inline const Vector& value_of(const Vector& v) { return v; }
inline const Vector& value_of(const TracedVector& v) { return v.value(); }

/// A zero vector of the same kind as `other`.
inline Vector zero_like(const Vector& /*other*/, const Space& space) { return Vector(space); }
inline TracedVector zero_like(const TracedVector& other, const Space& space) {
  return other.tape().zero(space);
}
inline std::optional<TracedVector> if_traced(const Vector& /*v*/) { return std::nullopt; }
inline std::optional<TracedVector> if_traced(const TracedVector& v) { return v; }

}  // namespace phaseline
