#pragma once

#include "core/index.hpp"

namespace phaseline {

/// For a random ReLU generator with so many layers, descent has a second critical point at -rho z,
/// for z the true latent (Hand and Voroninski, 2018; Hand, Leong and Voroninski, 2018). Returns
/// rho.
double spurious_ratio(Index depth, bool is_phaseless);

/// The logarithm of a bound on the covering number of a Lipschitz image of a unit ball.
double log_covering_of_image(double dimension, double lipschitz, double radius);

/// The rows with which a normal matrix, more often than not, keeps every squared distance between
/// exp(log_points) points within a half of itself. By Chernoff's bound, with no hidden constant.
double measurements_for_net(double log_points);

/// On the mean error of any estimate that lies in a set of this width and fits y to `misfit` in the
/// mean absolute value, for A with standard normal entries (Vershynin, 2015).
double mean_width_bound(double width, double m, double misfit);

}  // namespace phaseline
