#pragma once

#include <numbers>

#include "networks/network.hpp"

namespace phaseline {

/// Adam (Kingma and Ba, 2015) or SGD with momentum. Weight decay is decoupled from the gradient
/// (Loshchilov and Hutter, 2019), and spares the biases.
struct Optimizer {
  bool is_adam;
  double momentum;
  double weight_decay;
  /// Running means of the gradient and, for Adam, of its square; empty before the first step.
  Eigen::VectorXf first = {};
  Eigen::VectorXf second = {};

  /// `step` counts from 1. It leaves the gradient at zero, which saves a pass over it.
  void update(Network<float>& network, std::span<float> gradient, double rate, Index step);
  /// The same for plain numbers, which do not decay.
  void update(std::span<float> values, std::span<float> gradient, double rate, Index step) {
    move(values, gradient, {0, std::ssize(values)}, 1, rate, step);
  }

 private:
  void move(std::span<float> values, std::span<float> gradient, Range part, double keep,
            double rate, Index step);
};

/// The share of the rate that is left at this progress, from 0 to 1.
inline double cosine_schedule(double progress) {
  return (1 + std::cos(std::numbers::pi * progress)) / 2;
}

}  // namespace phaseline
