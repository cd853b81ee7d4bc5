#include "networks/flow_steps.hpp"

namespace phaseline {
namespace {

template <class Real>
using Entries = Eigen::Array<Real, Eigen::Dynamic, Eigen::Dynamic>;

template <class Real>
Entries<Real> gathered(const std::vector<std::int32_t>& places, const Batch<Real>& x) {
  Entries<Real> part(std::ssize(places), x.cols());
  for (Index j = 0; j < x.cols(); ++j) {
    for (Index i = 0; i < part.rows(); ++i) part(i, j) = x(places[i], j);
  }
  return part;
}

template <class Real>
void scatter(const std::vector<std::int32_t>& places, const Entries<Real>& part, Batch<Real>& x) {
  for (Index j = 0; j < x.cols(); ++j) {
    for (Index i = 0; i < part.rows(); ++i) x(places[i], j) = part(i, j);
  }
}

/// The even or the odd rows.
template <class Real>
auto alternate(Batch<Real>& pairs, Index parity) {
  return Eigen::Map<Entries<Real>, 0, Eigen::InnerStride<2>>(pairs.data() + parity,
                                                             pairs.rows() / 2, pairs.cols());
}

template <class Real>
Eigen::ArrayXd column_sums(const Entries<Real>& entries) {
  return entries.colwise().sum().transpose().template cast<double>();
}

}  // namespace

template <class Real>
auto FlowStep<Real>::logit(double margin, Node& x) const -> Node& {
  const auto low = static_cast<Real>(margin);
  const Real span = 1 - 2 * low;
  const Real edge = low / 2;
  const Real reach = std::log((1 - edge) / edge);
  const Entries<Real> in = inverts ? Entries<Real>(x.value) : low + span * x.value.array();
  const Entries<Real> held = inverts ? in.max(-reach).min(reach) : in.max(edge).min(1 - edge);
  const Entries<Real> share = inverts ? (1 + (-held).exp()).inverse().eval() : held;
  const Entries<Real> steepness = (share * (1 - share)).inverse();
  volume.value += column_sums<Real>((span * steepness).log());
  Node& y = tape.variable(Batch<Real>());
  // The slopes, in the input, of the output and of the volume.
  Entries<Real> slope;
  Entries<Real> bend = (in == held).select(2 * share - 1, 0);
  if (inverts) {
    y.value = (share + (in - held) / steepness - low) / span;
    slope = (span * steepness).inverse();
  } else {
    y.value = (share / (1 - share)).log() + (in - held) * steepness;
    slope = span * steepness;
    bend *= slope;
  }
  y.is_constant = x.is_constant;
  tape.record(
      y, [&x, &volume = volume, slope = std::move(slope), bend = std::move(bend)](Batch<Real>& g) {
        if (!x.is_constant)
          x.add_gradient((g.array() * slope + static_cast<Real>(volume.slope) * bend).matrix());
      });
  return y;
}

template <class Real>
auto FlowStep<Real>::normalise(const Layer& layer, const Real* parameters, Real* gradient,
                               Node& x) const -> Node& {
  const auto logarithms = view(std::span(parameters + layer.offset, layer.outputs));
  volume.value += static_cast<double>(logarithms.sum());
  const Eigen::Array<Real, Eigen::Dynamic, 1> factors =
      (Real{inverts ? -1.0F : 1.0F} * logarithms.array()).exp();
  Node& y = tape.variable(x.value);
  for (auto column : y.value.colwise()) {
    if (inverts) column -= layer.bias(parameters);
    column.array() *= factors;
    if (!inverts) column += layer.bias(parameters);
  }
  tape.record(y, [=, &x, &volume = volume](Batch<Real>& g) {
    for (Index j = 0; j < g.cols(); ++j) {
      if (gradient != nullptr) layer.bias(gradient) += g.col(j);
      g.col(j).array() *= factors;
      if (gradient == nullptr) continue;
      view(std::span(gradient + layer.offset, layer.outputs)).array() +=
          g.col(j).array() * x.value.col(j).array() + static_cast<Real>(volume.slope);
    }
    x.add_gradient(std::move(g));
  });
  return y;
}

template <class Real>
auto FlowStep<Real>::take(const std::vector<std::int32_t>& places, Node& x) const -> Node& {
  Node& part = tape.variable<Batch<Real>>(gathered(places, x.value));
  // The step that changes the other entries has been pulled back before.
  tape.record(part, [&places, &x](Batch<Real>& g) {
    scatter<Real>(places, gathered(places, *x.gradient) + g.array(), *x.gradient);
  });
  return part;
}

template <class Real>
auto FlowStep<Real>::scale_and_shift(const std::vector<std::int32_t>& places, Node& raw,
                                     Node& x) const -> Node& {
  constexpr Real bound = 2;  // on |s|, which keeps training and the inverse stable
  const Real sign = inverts ? -1 : 1;
  Entries<Real> squashed = alternate(raw.value, 0) / bound;
  squashed = squashed.tanh();
  volume.value += bound * column_sums(squashed);
  Entries<Real> factors = (sign * bound * squashed).exp();
  Entries<Real> scaled = gathered(places, x.value);
  if (inverts) scaled -= alternate(raw.value, 1);
  scaled *= factors;
  Node& y = tape.variable(x.value);
  scatter<Real>(places, inverts ? scaled : scaled + alternate(raw.value, 1), y.value);
  tape.record(y, [&, &volume = volume, sign, squashed = std::move(squashed),
                  factors = std::move(factors), scaled = std::move(scaled)](Batch<Real>& g) {
    const Entries<Real> own = gathered(places, g);
    const Entries<Real> back = own * factors;
    Batch<Real>& slopes = raw.gradient.emplace(raw.value.rows(), raw.value.cols());
    alternate(slopes, 0) =
        ((sign * own * scaled + static_cast<Real>(volume.slope)) * (1 - squashed.square())).eval();
    alternate(slopes, 1) = sign * (sign > 0 ? own : back);
    scatter(places, back, g);
    x.add_gradient(std::move(g));
  });
  return y;
}

template <class Real>
auto FlowStep<Real>::triangular(const Layer& layer, const Real* parameters, Node& x) const
    -> Node& {
  const auto transposed = layer.transposed_weights(parameters);
  volume.value += transposed.diagonal().template cast<double>().array().log().sum();
  if (!inverts) return evaluate(tape, layer, parameters, nullptr, x);
  Node& y = tape.variable<Batch<Real>>(x.value.colwise() - layer.bias(parameters));
  for (auto column : y.value.colwise())
    transposed.transpose().template triangularView<Eigen::Lower>().solveInPlace(column);
  tape.record(y, [transposed, &x](Batch<Real>& g) {
    for (auto column : g.colwise())
      transposed.template triangularView<Eigen::Upper>().solveInPlace(column);
    x.add_gradient(std::move(g));
  });
  return y;
}

template struct FlowStep<float>;
template struct FlowStep<double>;

}  // namespace phaseline
