#include "networks/network.hpp"

#include <cmath>
#include <utility>

#include "core/errors.hpp"

namespace phaseline {

void Architecture::add_layer(Index inputs, Index outputs, Activation activation, Wiring wiring) {
  constexpr double most = 2e9;  // MPI and BLAS count in 32 bits
  if (static_cast<double>(parameters()) +
          static_cast<double>(outputs) * static_cast<double>(inputs + 1) >
      most)
    throw SettingError("network.width", "a network can have at most {:.0f} parameters", most);
  layers_.push_back({inputs, outputs, activation, parameters(), wiring});
}

void Architecture::add_stack(Index inputs, const std::vector<Index>& hidden, Index outputs,
                             Activation inner, Activation last) {
  for (const Index width : hidden) add_layer(std::exchange(inputs, width), width, inner);
  add_layer(inputs, outputs, last);
}

Index Architecture::units() const {
  Index units = layers_.front().takes();
  for (const Layer& layer : layers_)
    units += layer.uses() * (layer.outputs +
                             (layer.wiring.window(Wiring::Kind::gathering) > 1 ? layer.inputs : 0));
  return units;
}

double Architecture::products() const {
  double products = 0;
  for (const Layer& layer : layers_)
    products += static_cast<double>(layer.weights()) * static_cast<double>(layer.uses());
  return products;
}

Network<float> random_network(const Architecture& architecture, const Stream& random) {
  Network<float> network{architecture, Eigen::VectorXf::Zero(architecture.parameters())};
  for (Index number = 0; const Layer& layer : architecture.layers()) {
    const bool halves = layer.activation == Activation::relu ||
                        layer.activation == Activation::softplus ||
                        layer.activation == Activation::leaky_relu;
    std::vector<double> weights(layer.weights());
    random.fork(number++).normal(
        0, weights,
        std::sqrt(
            (halves ? 2 : 1) /
            static_cast<double>(layer.inputs * layer.wiring.window(Wiring::Kind::spreading))));
    std::ranges::copy(weights, &network.parameters[layer.offset]);
  }
  return network;
}

}  // namespace phaseline
