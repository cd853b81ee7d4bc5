#pragma once

#include <array>
#include <string_view>

#include "core/dense.hpp"
#include "networks/tape.hpp"

// Primitives on local batches, for float and double.
namespace phaseline {

/// One sample in each column.
template <class Real>
using Batch = Eigen::Matrix<Real, Eigen::Dynamic, Eigen::Dynamic>;

enum class Activation : std::uint8_t { linear, relu, tanh, sigmoid, softmax, softplus, leaky_relu };

inline constexpr std::array<std::string_view, 7> activation_names = {
    "linear", "relu", "tanh", "sigmoid", "softmax", "softplus", "leaky_relu"};

/// Throws InputError for another name.
Activation activation_named(std::string_view name);
double lipschitz_constant(Activation activation);

/// How a layer applies its matrix. An image is row-major, with each pixel's channels together.
struct Wiring {
  /// The numbers are stored in models: only ever append.
  enum class Kind : std::uint8_t {
    dense,
    gathering,  // a convolution: to the window of size x size pixels round each pixel
    spreading,  // its transpose: to each pixel, with the outputs added up over its window
    shrinking,  // h = soft(x + W h, |b|), size times from h = soft(x, |b|)
  };

  Kind kind = Kind::dense;
  Index size = 1;
  Index rows = 1;
  Index columns = 1;

  Index places() const { return rows * columns; }
  Index window(Kind side) const { return kind == side ? size * size : 1; }
};

/// activation(W x + b). The parameters are W, row-major, and then b.
struct Layer {
  /// The columns and rows of W.
  Index inputs;
  Index outputs;
  Activation activation;
  /// Where its parameters start among the network's.
  Index offset;
  Wiring wiring = {};

  /// The values of one sample before it and after it.
  Index takes() const { return inputs / wiring.window(Wiring::Kind::gathering) * wiring.places(); }
  Index gives() const { return outputs / wiring.window(Wiring::Kind::spreading) * wiring.places(); }
  bool is_sound() const {
    return weights() > 0 && inputs % wiring.window(Wiring::Kind::gathering) == 0 &&
           outputs % wiring.window(Wiring::Kind::spreading) == 0 &&
           (wiring.kind != Wiring::Kind::shrinking || inputs == outputs);
  }
  Index weights() const { return inputs * outputs; }
  Index end() const { return offset + weights() + outputs; }
  /// How many times a sample meets W.
  Index uses() const {
    return wiring.kind == Wiring::Kind::shrinking ? wiring.size : wiring.places();
  }

  /// W', as a view of the network's parameters.
  template <class Real>
  auto transposed_weights(Real* parameters) const {
    using Plain = Batch<std::remove_const_t<Real>>;
    return Eigen::Map<std::conditional_t<std::is_const_v<Real>, const Plain, Plain>>(
        parameters + offset, inputs, outputs);
  }
  template <class Real>
  auto bias(Real* parameters) const {
    return view(std::span(parameters + offset + weights(), outputs));
  }
};

template <class Real>
Batch<Real> evaluate(const Layer& layer, const Real* parameters, const Batch<Real>& x);

/// The pullback adds to `gradient`, which is laid out as the parameters are. If that is null, they
/// are constants.
template <class Real>
Traced<Batch<Real>>& evaluate(Tape& tape, const Layer& layer, const Real* parameters,
                              std::type_identity_t<Real>* gradient, Traced<Batch<Real>>& x);

template <class Real>
void activate(Activation activation, Batch<Real>& batch);
/// Turns the gradient of an activation's output into that of its input.
template <class Real>
void pull_through(Activation activation, const Batch<Real>& output, Batch<Real>& gradient);

/// The sum of the cross-entropies from sigmoid(logits) to the targets.
Traced<double>& total_cross_entropy(Tape& tape, Traced<Batch<float>>& logits,
                                    const Batch<float>& targets);
Traced<double>& sum(Tape& tape, Traced<double>& a, Traced<double>& b);

/// The sum over the samples of |x - target|, or of its square.
template <class Real>
Traced<double>& total_distance(Tape& tape, Traced<Batch<Real>>& x, const Batch<Real>& target,
                               bool squared);

}  // namespace phaseline
