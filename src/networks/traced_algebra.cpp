#include "networks/traced_algebra.hpp"

namespace phaseline {
namespace {

using Kept = VectorTape::Kept;

/// Adds `factor` times the gradient of w to that of `term`, unless that is w. Returns what it left.
double pass_on(double factor, const TracedVector& w, const TracedVector& term) {
  if (term == w) return factor;
  if (factor != 0) term.add_gradient(factor, *w.gradient());
  return 0;
}

/// `result` is the length of u - v, or of u if there is no v, and that vector is kept.
void pull_back_length(const TracedNumber& result, const Kept& kept, const TracedVector& u,
                      const TracedVector* v) {
  if (!result.gradient() || result.value() == 0) return;
  const double factor = *result.gradient() / result.value();
  u.add_gradient(factor, kept.first());
  if (v != nullptr) v->add_gradient(-factor, kept.first());
}

using Multiplication = void (Operator::*)(const Vector&, Vector&) const;

void multiply_on_tape(const Operator& A, Multiplication forward, Multiplication back,
                      const TracedVector& in, const TracedVector& out) {
  in.tape().perform([=, &A](Kept&) { (A.*forward)(in.value(), out.target()); },
                    [=, &A](const Kept&) {
                      if (out.gradient() == nullptr) return;
                      in.add_gradient([&](Vector& term) { (A.*back)(*out.gradient(), term); });
                      out.drop_gradient();
                    });
}

}  // namespace

void TracedNumber::add_gradient(double term) const {
  if (!is_constant()) node_->add_gradient(term);
}

TracedNumber TracedNumber::of(double value, const TracedNumber& a, double a_slope,
                              const TracedNumber& b, double b_slope) {
  if (a.is_constant() && b.is_constant()) return value;
  Tape& tape = a.is_constant() ? *b.tape_ : *a.tape_;
  const TracedNumber result(tape, value);
  tape.record(*result.node_, [=](double gradient) {
    a.add_gradient(gradient * a_slope);
    b.add_gradient(gradient * b_slope);
  });
  return result;
}

TracedNumber operator+(const TracedNumber& a, const TracedNumber& b) {
  return TracedNumber::of(a.value() + b.value(), a, 1, b, 1);
}

TracedNumber operator-(const TracedNumber& a, const TracedNumber& b) {
  return TracedNumber::of(a.value() - b.value(), a, 1, b, -1);
}

TracedNumber operator*(const TracedNumber& a, const TracedNumber& b) {
  return TracedNumber::of(a.value() * b.value(), a, b.value(), b, a.value());
}

TracedNumber operator/(const TracedNumber& a, const TracedNumber& b) {
  const double quotient = a.value() / b.value();
  return TracedNumber::of(quotient, a, 1 / b.value(), b, -quotient / b.value());
}

TracedNumber square_root(const TracedNumber& a) {
  const double root = std::sqrt(a.value());
  return TracedNumber::of(root, a, 0.5 / root, 0, 0);
}

void combine(const TracedNumber& a, const TracedVector& u, const TracedNumber& b,
             const TracedVector& v, TracedVector& w) {
  w.tape().perform(
      [=](Kept& kept) {
        if (!a.is_constant()) kept.add(u.value());
        if (!b.is_constant()) kept.add(v.value());
        combine(a.value(), u.value(), b.value(), v.value(), w.target());
      },
      [=](const Kept& kept) {
        Vector* gradient = w.gradient();
        if (gradient == nullptr) return;
        if (!a.is_constant()) a.add_gradient(dot(kept.first(), *gradient));
        if (!b.is_constant()) b.add_gradient(dot(kept.last(), *gradient));
        double left = pass_on(a.value(), w, u);
        left += pass_on(b.value(), w, v);
        if (left == 0) return w.drop_gradient();
        if (left != 1) scale(left, *gradient);
      });
}

TracedNumber norm(const TracedVector& v) {
  const TracedNumber length(v.tape(), norm(v.value()));
  v.tape().perform([=](Kept& kept) { kept.add(v.value()); },
                   [=](const Kept& kept) { pull_back_length(length, kept, v, nullptr); });
  return length;
}

TracedNumber distance(const TracedVector& u, const TracedVector& v) {
  const TracedNumber length(u.tape(), distance(u.value(), v.value()));
  u.tape().perform(
      [=](Kept& kept) {
        Vector difference = u.value().clone();
        axpy(-1, v.value(), difference);
        kept.add(difference);
      },
      [=](const Kept& kept) { pull_back_length(length, kept, u, &v); });
  return length;
}

void apply(const Operator& A, const TracedVector& x, TracedVector& y) {
  multiply_on_tape(A, &Operator::apply, &Operator::adjoint, x, y);
}

void adjoint(const Operator& A, const TracedVector& y, TracedVector& x) {
  multiply_on_tape(A, &Operator::adjoint, &Operator::apply, y, x);
}

TracedVector traced_map(const TracedVector& input, const Vector& value,
                        std::function<void(const Vector&, Vector&)> pullback) {
  const TracedVector output = input.tape().zero(value.space());
  input.tape().perform(
      [=, &value](Kept&) { copy(value, output.target()); },
      [=, pullback = std::move(pullback)](const Kept&) {
        if (output.gradient() == nullptr) return;
        input.add_gradient([&](Vector& term) { pullback(*output.gradient(), term); });
      });
  return output;
}

}  // namespace phaseline
