#include "networks/optimizer.hpp"

#include <cmath>

namespace phaseline {
namespace {

constexpr double square_memory = 0.999;
constexpr double adam_floor = 1e-8;
/// Keeps the means of dead units from decaying into subnormal numbers, which are slow.
constexpr float tiny = 1e-30F;

struct Rates {
  float momentum;
  float step;
  float floor;
};

void adam(Rates rates, float keep, Index count, float* gradient, float* first, float* second,
          float* parameters) {
  constexpr auto memory = static_cast<float>(square_memory);
  constexpr auto intake = static_cast<float>(1 - square_memory);
#pragma omp simd
  for (Index i = 0; i < count; ++i) {
    const float g = gradient[i];
    gradient[i] = 0;
    const float mean = rates.momentum * first[i] + ((1 - rates.momentum) * g + tiny);
    const float square = memory * second[i] + (intake * g * g + tiny);
    first[i] = mean;
    second[i] = square;
    parameters[i] = keep * parameters[i] - rates.step * mean / (std::sqrt(square) + rates.floor);
  }
}

void heavy_ball(Rates rates, float keep, Index count, float* gradient, float* first,
                float* parameters) {
#pragma omp simd
  for (Index i = 0; i < count; ++i) {
    first[i] = rates.momentum * first[i] + (gradient[i] + tiny);
    gradient[i] = 0;
    parameters[i] = keep * parameters[i] - rates.step * first[i];
  }
}

}  // namespace

void Optimizer::move(std::span<float> values, std::span<float> gradient, Range part, double keep,
                     double rate, Index step) {
  if (first.size() == 0) first.setZero(std::ssize(values));
  if (second.size() == 0 && is_adam) second.setZero(std::ssize(values));
  const double spread = std::sqrt(1 - std::pow(square_memory, step));
  const Rates rates{
      static_cast<float>(momentum),
      static_cast<float>(is_adam ? rate * spread / (1 - std::pow(momentum, step)) : rate),
      static_cast<float>(adam_floor * spread)};
  const Index at = part.first;
  if (is_adam) {
    adam(rates, static_cast<float>(keep), part.count, &gradient[at], &first[at], &second[at],
         &values[at]);
  } else {
    heavy_ball(rates, static_cast<float>(keep), part.count, &gradient[at], &first[at], &values[at]);
  }
}

void Optimizer::update(Network<float>& network, std::span<float> gradient, double rate,
                       Index step) {
  const std::span values(network.parameters.data(), network.parameters.size());
  for (const Layer& layer : network.architecture.layers()) {
    move(values, gradient, {layer.offset, layer.weights()}, 1 - rate * weight_decay, rate, step);
    move(values, gradient, {layer.offset + layer.weights(), layer.outputs}, 1, rate, step);
  }
}

}  // namespace phaseline
