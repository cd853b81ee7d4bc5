#pragma once

#include "core/array_sink.hpp"
#include "core/vector.hpp"
#include "networks/network.hpp"
#include "networks/packed_matrix.hpp"

namespace phaseline {

/// A fixed stack of dense layers from a latent z to a signal, in single precision. Each rank holds
/// the rows of the last layer for its own entries, and the others whole.
class Generator {
 public:
  /// The outputs of every layer, for a batch of latents.
  using Pass = std::vector<Batch<float>>;
  /// For each layer, the Jacobians of its input and of W times that, from the latest point.
  using Jacobians = std::vector<std::pair<Batch<float>, Batch<float>>>;

  /// ReLU layers without biases, whose weights have the variance 1/rows (Hand and Voroninski,
  /// 2018).
  Generator(Index latents, const std::vector<Index>& hidden, Space signal, const Stream& random);
  Generator(const Network<float>& trained, Space signal);

  Index latents() const { return stages_.front().weights.columns(); }
  const Space& space() const { return space_; }
  /// Roughly the largest |G(u) - G(v)|^2 / |u - v|^2 that descent meets. Collective.
  double squared_gain() const;

  Pass forward(const Batch<float>& z) const;
  /// From the gradient of this rank's outputs, this rank's share of that of z.
  Batch<float> pull_back(const Pass& pass, Batch<float> gradient) const;
  /// This rank's rows, at one latent. Only units that changed since `latest` need work.
  Batch<float> jacobian(const Pass& pass, Jacobians& latest) const;
  Vector operator()(const Batch<float>& z) const;

  /// Writes the weights as weights_0, weights_1, ..., where they fit. Collective.
  void save(ArraySink& sink) const;

 private:
  struct Stage {
    PackedMatrix weights;
    Eigen::VectorXf bias;
    Activation activation;
  };

  Space space_;
  std::vector<Stage> stages_;
  bool is_random_;
};

/// Independent standard normal entries.
Batch<float> normal_batch(Index rows, Range columns, const Stream& random);

}  // namespace phaseline
