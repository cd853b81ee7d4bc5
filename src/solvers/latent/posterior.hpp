#pragma once

#include "networks/flow.hpp"
#include "networks/generator.hpp"
#include "problems/likelihood.hpp"
#include "solvers/latent/sensor.hpp"

namespace phaseline {

/// Signals x(w) for a batch of variables w, with the prior's term in the objective.
struct Decoding {
  Batch<float> x;
  Eigen::ArrayXd energy;
  /// From the gradient in x of the other term, that of the whole objective in w. Collective.
  std::function<Batch<float>(Batch<float>)> pull_back;
};
using Prior = std::function<Decoding(const Batch<float>& w)>;

/// beta |z|^2 / 2, for w = z.
Prior generator_prior(const Generator& generator, double beta);
/// -beta log p(x) or, without the `volume`, beta |z|^2 / 2. The variable is x or z.
Prior flow_prior(const Flow<float>& flow, double beta, bool has_volume, bool over_pixels);

/// The objective of the latent solvers, -log p(y - link(A x(w))) + prior(w). Collective.
struct Posterior {
  struct Value {
    Eigen::ArrayXd energy;
    /// With the noise's term times the `weight`.
    Eigen::ArrayXd weighted;
    Batch<float> x;
    /// Of the latter. It can be called once.
    std::function<Batch<float>()> gradient;
  };

  Sensor sensor;
  const Likelihood& noise;
  Prior prior;

  Value operator()(const Batch<float>& w, double weight = 1) const;
};

}  // namespace phaseline
