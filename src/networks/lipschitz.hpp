#pragma once

#include "networks/network.hpp"

// The norms of a network's weights: measuring them, and keeping them small.
namespace phaseline {

enum class WeightNorm : std::uint8_t { frobenius, spectral };

double product_of_norms(const Network<double>& network, WeightNorm norm);

/// The spectral product, times the activations' own constants.
double lipschitz_bound(const Network<double>& network);

/// A lower estimate: the largest |f(u) - f(v)| / |u - v| over pairs of these inputs, and over pairs
/// of each with a neighbour that power iteration finds.
double sampled_lipschitz(const Network<double>& network, const Batch<double>& inputs);

/// Moves each weight matrix to the nearest one whose norm is at most `radius`.
void project_weights(Network<float>& network, WeightNorm norm, double radius);

/// The largest singular value.
double spectral_norm(Batch<double> matrix);

}  // namespace phaseline
