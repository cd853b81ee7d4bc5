#include "core/errors.hpp"
#include "networks/layers.hpp"

namespace phaseline {

constexpr double leak = 0.2;

template <class Real>
void activate(Activation activation, Batch<Real>& batch) {
  auto z = batch.array();
  if (activation == Activation::relu) z = z.max(Real{0});
  if (activation == Activation::leaky_relu) z = z.max(static_cast<Real>(leak) * z);
  if (activation == Activation::tanh) z = z.tanh();
  if (activation == Activation::sigmoid) z = (1 + (-z).exp()).inverse();
  if (activation == Activation::softplus) z = z.max(Real{0}) + (-z.abs()).exp().log1p();
  if (activation != Activation::softmax) return;
  for (auto column : z.colwise()) {
    column = (column - column.maxCoeff()).exp();
    column /= column.sum();
  }
}

template <class Real>
void pull_through(Activation activation, const Batch<Real>& output, Batch<Real>& gradient) {
  const auto y = output.array();
  auto g = gradient.array();
  if (activation == Activation::relu || activation == Activation::leaky_relu) {
    const auto other = static_cast<Real>(activation == Activation::relu ? 0 : leak);
    const Real* active = output.data();
    Real* entries = gradient.data();
#pragma omp simd
    for (Index i = 0; i < output.size(); ++i) entries[i] *= active[i] > 0 ? Real{1} : other;
  }
  if (activation == Activation::tanh) g *= 1 - y.square();
  if (activation == Activation::sigmoid) g *= y * (1 - y);
  if (activation == Activation::softplus) g *= -(-y).expm1();
  for (Index i = 0; activation == Activation::softmax && i < y.cols(); ++i) {
    g.col(i) = y.col(i) * (g.col(i) - output.col(i).dot(gradient.col(i)));
  }
}

Activation activation_named(std::string_view name) {
  const auto* found = std::ranges::find(activation_names, name);
  if (found == activation_names.end()) throw InputError("there is no activation named {}", name);
  return static_cast<Activation>(found - activation_names.begin());
}

double lipschitz_constant(Activation activation) {
  if (activation == Activation::sigmoid) return 0.25;
  return activation == Activation::softmax ? 0.5 : 1;
}

template void activate(Activation, Batch<float>&);
template void activate(Activation, Batch<double>&);
template void pull_through(Activation, const Batch<float>&, Batch<float>&);
template void pull_through(Activation, const Batch<double>&, Batch<double>&);

}  // namespace phaseline
