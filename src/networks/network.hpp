#pragma once

#include "core/key.hpp"
#include "core/random.hpp"
#include "networks/layers.hpp"

namespace phaseline {

/// A stack of layers, without its parameters.
class Architecture {
 public:
  /// Throws SettingError once there are too many parameters.
  void add_layer(Index inputs, Index outputs, Activation activation, Wiring wiring = {});
  /// Dense layers through these widths.
  void add_stack(Index inputs, const std::vector<Index>& hidden, Index outputs, Activation inner,
                 Activation last);

  const std::vector<Layer>& layers() const { return layers_; }
  Index parameters() const { return layers_.empty() ? 0 : layers_.back().end(); }
  /// The values that one sample has in all layers.
  Index units() const;
  /// The multiplications for one sample.
  double products() const;

 private:
  std::vector<Layer> layers_;
};

template <class Real>
struct Network {
  Architecture architecture;
  /// Aligned, so that sums over them never depend on the address.
  Eigen::Matrix<Real, Eigen::Dynamic, 1> parameters;

  Range all() const { return {0, std::ssize(architecture.layers())}; }

  Batch<Real> operator()(Batch<Real> x) const { return through(all(), std::move(x)); }
  Traced<Batch<Real>>& operator()(Tape& tape, Traced<Batch<Real>>& x,
                                  Real* gradient = nullptr) const {
    return through(all(), tape, x, gradient);
  }

  /// Some of the layers alone.
  Batch<Real> through(Range layers, Batch<Real> x) const {
    for (Index i = layers.first; i < layers.end(); ++i)
      x = evaluate(architecture.layers()[i], parameters.data(), x);
    return x;
  }
  Traced<Batch<Real>>& through(Range layers, Tape& tape, Traced<Batch<Real>>& x,
                               Real* gradient) const {
    Traced<Batch<Real>>* y = &x;
    for (Index i = layers.first; i < layers.end(); ++i)
      y = &evaluate(tape, architecture.layers()[i], parameters.data(), gradient, *y);
    return *y;
  }

  Network<double> in_double() const { return {architecture, parameters.template cast<double>()}; }
};

/// Normal weights that keep the scale from layer to layer (He et al., 2015), and zero biases.
Network<float> random_network(const Architecture& architecture, const Stream& random);

}  // namespace phaseline
