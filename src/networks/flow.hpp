#pragma once

#include "networks/network.hpp"

namespace phaseline {

/// An invertible map from signals x to standard normal latents z, over the parameters of a network.
/// A single layer is the affine flow z = W x + b, with W lower triangular. Anything else is RealNVP
/// (Dinh, Sohl-Dickstein and Bengio, 2017): each coupling is an activation normalisation, whose
/// weights are logarithms of scales, and the three layers of its conditioner.
template <class Real>
class Flow {
 public:
  using Node = Traced<Batch<Real>>;
  /// log |det dz/dx| of each sample, and the slope of the loss in it, which pullbacks read.
  struct Volume {
    Eigen::ArrayXd value;
    double slope = 0;
  };

  /// With a margin, it starts with the logit of margin + (1 - 2 margin) x. That goes on as a line
  /// just before it would diverge, so every x has a density. The network must outlive it.
  Flow(const Network<Real>& network, double margin);

  Index size() const { return layers().front().outputs; }
  bool is_affine() const { return layers().size() == 1; }
  /// W, of an affine flow.
  Batch<Real> whitening() const;

  Node& to_latent(Tape& tape, Node& x, Volume& volume, Real* gradient = nullptr) const;
  Node& from_latent(Tape& tape, Node& z, Volume& volume) const;
  Batch<Real> from_latent(Batch<Real> z) const;
  /// The logit alone.
  Batch<Real> front_end(Batch<Real> x) const;

  /// -log p(x), and its gradient if that is asked for.
  Eigen::ArrayXd energy(Batch<Real> x, Batch<Real>* gradient = nullptr) const;
  /// The same from the latents.
  static Eigen::ArrayXd energy(const Batch<Real>& z, const Volume& volume);

 private:
  /// The entries that a coupling reads, as an image with channels, and those that it changes.
  struct Halves {
    std::vector<std::int32_t> read;
    std::vector<std::int32_t> changed;
  };

  const std::vector<Layer>& layers() const { return network_.architecture.layers(); }
  Node& couple(Tape& tape, Index coupling, bool inverts, Node& x, Volume& volume,
               Real* gradient) const;

  const Network<Real>& network_;
  double margin_;
  std::vector<Halves> halves_;
};

inline constexpr Index layers_per_coupling = 4;

/// An image with even sides gets convolutions on blocks of 2 x 2 pixels, and if it can, on blocks
/// of 4 x 4 in the last half of the couplings. Any other signal gets dense conditioners.
Architecture realnvp_architecture(const std::vector<Index>& sides, Index couplings, Index width,
                                  Activation activation);

}  // namespace phaseline
