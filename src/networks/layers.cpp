#include "networks/layers.hpp"

#include <cblas.h>

#include "networks/patches.hpp"
#include "networks/tile_product.hpp"

namespace phaseline {
namespace {

/// c = op(a) op(b), added to c if it `adds`.
template <class Real>
void product(const auto& a, bool transposes_a, const auto& b, bool transposes_b, bool adds,
             Real* c) {
  const auto side = [](Index size) { return static_cast<blasint>(size); };
  const blasint rows = side(transposes_a ? a.cols() : a.rows());
  const blasint depth = side(transposes_a ? a.rows() : a.cols());
  const blasint columns = side(transposes_b ? b.rows() : b.cols());
  const auto call = [&](auto gemm) {
    gemm(CblasColMajor, transposes_a ? CblasTrans : CblasNoTrans,
         transposes_b ? CblasTrans : CblasNoTrans, rows, columns, depth, 1, a.data(),
         side(a.rows()), b.data(), side(b.rows()), adds ? 1 : 0, c, rows);
  };
  if constexpr (std::is_same_v<Real, float>) {
    call(cblas_sgemm);
  } else {
    call(cblas_dgemm);
  }
}

/// The same values, in columns of this height.
template <class Real>
Eigen::Map<const Batch<Real>> in_columns(const Batch<Real>& batch, Index height) {
  return {batch.data(), height, batch.size() / height};
}

/// A convolution has a small matrix and many columns.
bool is_thin(const Layer& layer) { return layer.wiring.places() > 1; }

/// A copy with room to read each column to the end of a register.
template <class Real>
Batch<Real> with_room(const auto& matrix) {
  constexpr Index lanes = Lanes<Real>::count;
  Batch<Real> padded =
      Batch<Real>::Zero((matrix.rows() + lanes - 1) / lanes * lanes, matrix.cols());
  padded.topRows(matrix.rows()) = matrix;
  return padded;
}

template <class Real>
void thin_product(const auto& small, const auto& many, const Real* offset, Real* out) {
  const Batch<Real> left = with_room<Real>(small);
  TileProduct<Real>{.left = left.data(),
                    .left_step = left.rows(),
                    .rows = small.rows(),
                    .right = many.data(),
                    .right_step = 1,
                    .right_stride = many.rows(),
                    .columns = many.cols(),
                    .depth = many.rows(),
                    .out = out,
                    .out_stride = small.rows(),
                    .offset = offset}
      .run();
}

/// out += x g'. The last columns go through GEMM, which reads nothing past their end.
template <class Real>
void add_thin_outer(const auto& x, const auto& g, Real* out) {
  constexpr Index cached = 128;
  const Index whole =
      std::max<Index>(x.cols() - (x.rows() % Lanes<Real>::count == 0 ? 0 : Lanes<Real>::count), 0);
  for (Index first = 0; first < whole; first += cached) {
    TileProduct<Real>{.left = x.data() + first * x.rows(),
                      .left_step = x.rows(),
                      .rows = x.rows(),
                      .right = g.data() + first * g.rows(),
                      .right_step = g.rows(),
                      .right_stride = 1,
                      .columns = g.rows(),
                      .depth = std::min(cached, whole - first),
                      .out = out,
                      .out_stride = x.rows(),
                      .adds = true}
        .run();
  }
  if (whole < x.cols())
    product(x.rightCols(x.cols() - whole), false, g.rightCols(x.cols() - whole), true, true, out);
}

/// W x, with b if there is one, at every place of every sample.
template <class Real>
Batch<Real> affine(const Layer& layer, const Real* parameters, const Batch<Real>& samples,
                   bool has_bias) {
  const auto weights = layer.transposed_weights(parameters);
  const auto x = in_columns(samples, layer.inputs);
  Batch<Real> y(layer.outputs, x.cols());
  if (is_thin(layer)) {
    thin_product(weights.transpose(), x, with_room<Real>(layer.bias(parameters)).data(), y.data());
  } else {
    for (auto column : y.colwise())
      column = (has_bias ? Real{1} : Real{0}) * layer.bias(parameters);
    if (x.cols() == 1)
      y.col(0).noalias() += weights.transpose() * x.col(0);  // GEMM would first copy the weights
    if (x.cols() > 1) product(weights, true, x, false, true, y.data());
  }
  y.resize(y.size() / samples.cols(), samples.cols());
  return y;
}

/// Adds to the parameters' `gradient` if there is one, and returns W'g if that is wanted.
template <class Real>
Batch<Real> pull_back_affine(const Layer& layer, const Real* parameters, Real* gradient,
                             const Batch<Real>& x, const Batch<Real>& slopes, bool is_wanted) {
  const auto g = in_columns(slopes, layer.outputs);
  if (gradient != nullptr && is_thin(layer))
    add_thin_outer(in_columns(x, layer.inputs), g, gradient + layer.offset);
  if (gradient != nullptr && !is_thin(layer))
    product(in_columns(x, layer.inputs), false, g, true, true, gradient + layer.offset);
  if (!is_wanted) return {};
  Batch<Real> back(x.rows(), x.cols());
  if (is_thin(layer)) {
    thin_product<Real>(layer.transposed_weights(parameters), g, nullptr, back.data());
  } else if (g.cols() == 1) {
    back.col(0).noalias() = layer.transposed_weights(parameters) * g.col(0);
  } else {
    product(layer.transposed_weights(parameters), false, g, false, false, back.data());
  }
  return back;
}

/// Every h of a shrinking layer.
template <class Real>
std::vector<Batch<Real>> unroll(const Layer& layer, const Real* parameters, const Batch<Real>& x) {
  const auto thresholds = layer.bias(parameters).cwiseAbs().eval();
  std::vector<Batch<Real>> states;
  for (Index step = 0; step <= layer.wiring.size; ++step) {
    Batch<Real> h = x;
    if (step > 0) h += affine(layer, parameters, states.back(), false);
    for (auto column : h.colwise()) column -= column.cwiseMax(-thresholds).cwiseMin(thresholds);
    states.push_back(std::move(h));
  }
  return states;
}

template <class Real>
Traced<Batch<Real>>& unroll(Tape& tape, const Layer& layer, const Real* parameters, Real* gradient,
                            Traced<Batch<Real>>& x) {
  const std::vector<Batch<Real>>& states = tape.constant(unroll(layer, parameters, x.value)).value;
  Traced<Batch<Real>>& y = tape.variable(states.back());
  tape.record(y, [=, &states, &x](Batch<Real>& g) {
    for (std::size_t step = states.size(); step-- > 0;) {
      const Batch<Real> signs = states[step].cwiseSign();
      g.array() *= signs.array().abs();
      if (gradient != nullptr)
        layer.bias(gradient) -=
            g.cwiseProduct(signs).rowwise().sum().cwiseProduct(layer.bias(parameters).cwiseSign());
      x.add_gradient(g);
      if (step > 0) g = pull_back_affine(layer, parameters, gradient, states[step - 1], g, true);
    }
  });
  return y;
}

/// From the windows, if it gathers them.
template <class Real>
Batch<Real> finish(const Layer& layer, const Real* parameters, const Batch<Real>& x) {
  Batch<Real> y = affine(layer, parameters, x, true);
  if (layer.wiring.window(Wiring::Kind::spreading) > 1) y = add_patches(layer.wiring, y);
  activate(layer.activation, y);
  return y;
}

}  // namespace

template <class Real>
Batch<Real> evaluate(const Layer& layer, const Real* parameters, const Batch<Real>& x) {
  if (layer.wiring.kind == Wiring::Kind::shrinking)
    return std::move(unroll(layer, parameters, x).back());
  if (layer.wiring.window(Wiring::Kind::gathering) == 1) return finish(layer, parameters, x);
  return finish(layer, parameters, patches(layer.wiring, x));
}

template <class Real>
Traced<Batch<Real>>& evaluate(Tape& tape, const Layer& layer, const Real* parameters,
                              std::type_identity_t<Real>* gradient, Traced<Batch<Real>>& x) {
  if (layer.wiring.kind == Wiring::Kind::shrinking)
    return unroll(tape, layer, parameters, gradient, x);
  const bool gathers = layer.wiring.window(Wiring::Kind::gathering) > 1;
  const Batch<Real>& input =
      gathers ? tape.constant(patches(layer.wiring, x.value)).value : x.value;
  Traced<Batch<Real>>& y = tape.variable(finish(layer, parameters, input));
  tape.record(y, [=, &input, &x, &y](Batch<Real>& g) {
    pull_through(layer.activation, y.value, g);
    if (layer.wiring.window(Wiring::Kind::spreading) > 1) g = patches(layer.wiring, g);
    if (gradient != nullptr) {
      auto bias = layer.bias(gradient);
      const auto slopes = in_columns(g, layer.outputs);
      for (const auto& column : slopes.colwise()) bias += column;
    }
    Batch<Real> back = pull_back_affine(layer, parameters, gradient, input, g, !x.is_constant);
    if (!x.is_constant) x.add_gradient(gathers ? add_patches(layer.wiring, back) : std::move(back));
  });
  return y;
}

template Batch<float> evaluate(const Layer&, const float*, const Batch<float>&);
template Batch<double> evaluate(const Layer&, const double*, const Batch<double>&);
template Traced<Batch<float>>& evaluate(Tape&, const Layer&, const float*, float*,
                                        Traced<Batch<float>>&);
template Traced<Batch<double>>& evaluate(Tape&, const Layer&, const double*, double*,
                                         Traced<Batch<double>>&);

}  // namespace phaseline
