#pragma once

#include <Eigen/LU>
#include <cmath>

#include "core/bookmark.hpp"
#include "core/dense.hpp"
#include "solvers/l1/shrinkage.hpp"

// The denoisers of AMP and VAMP. Each names three types:
//   Entry   an entry of x
//   Sample  the reals of a vector whose noise is correlated; that of two samples is not
//   Moment  a covariance of one sample, a threshold on it, or a Jacobian: a scalar or a matrix
namespace phaseline {

/// Soft thresholding, for noise that has the same variance in every direction.
template <class L1>
class IsotropicDenoiser {
 public:
  using Entry = typename L1::Entry;
  using Sample = double;
  using Moment = double;

  explicit IsotropicDenoiser(double threshold) : threshold_(threshold) {}

  Entry shrink(Entry noisy) const { return L1::shrink(noisy, threshold_); }
  /// Returns the Jacobians of `shrink`, summed over the samples of the entry.
  double compute_jacobian(Entry noisy) const { return L1::divergence(noisy, threshold_); }

  static double make_scalar(double value) { return value; }
  static double multiply_outer(double a, double b) { return a * b; }
  static double compute_trace(double moment) { return moment; }
  static double compute_square_root(double variance) { return std::sqrt(std::max(variance, 0.0)); }
  static double invert(double moment) { return 1 / moment; }
  /// Returns whether the mean Jacobian leaves the denoiser a divergence-free part.
  static bool is_contraction(double jacobian) { return jacobian < 1; }
  static std::span<double> get_reals(double& moment) { return {&moment, 1}; }

 private:
  double threshold_;
};

/// Soft thresholding of a complex signal under a real matrix. Such a matrix does not mix real and
/// imaginary parts, so their noise has a general 2 by 2 covariance, and the Onsager term is a
/// matrix. Measuring each entry in units of that covariance restores isotropy, and with it the
/// state evolution of a complex matrix; a circular threshold amplifies any anisotropy.
class WhiteningDenoiser {
 public:
  using Entry = Eigen::Matrix<double, 2, 1, Eigen::DontAlign>;
  using Sample = Entry;
  using Moment = Eigen::Matrix2d;

  /// Entries in the ellipse that `threshold` maps the unit disc to become zero.
  explicit WhiteningDenoiser(const Moment& threshold)
      : scale_(threshold.norm()),
        metric_(scale_ > 0 ? invert(threshold * threshold.transpose() / (scale_ * scale_))
                           : make_scalar(1)) {}

  Entry shrink(const Entry& noisy) const {
    return compute_gain(noisy.dot(metric_ * noisy)) * noisy;
  }
  Moment compute_jacobian(const Entry& noisy) const {
    const Entry normal = metric_ * noisy;
    const double squared_length = noisy.dot(normal);
    const double gain = compute_gain(squared_length);
    if (gain == 0) return make_scalar(0);
    return make_scalar(gain) + (1 - gain) / squared_length * noisy * normal.transpose();
  }

  static Moment make_scalar(double value) { return value * Moment::Identity(); }
  static Moment multiply_outer(const Sample& a, const Sample& b) { return a * b.transpose(); }
  static double compute_trace(const Moment& moment) { return moment.trace(); }
  /// Returns the symmetric square root, after a regularization that keeps it invertible: the
  /// covariance is singular if all entries of x have one phase.
  static Moment compute_square_root(const Moment& covariance) {
    const double trace = covariance.trace();
    if (trace <= 0) return make_scalar(0);
    const Moment unit = (covariance + covariance.transpose()) / (2 * trace) + make_scalar(1e-8);
    const double root = std::sqrt(std::max(unit.determinant(), 1e-8));
    return std::sqrt(trace / (unit.trace() + 2 * root)) * (unit + make_scalar(root));
  }
  static Moment invert(const Moment& moment) { return moment.inverse(); }
  static bool is_contraction(const Moment& jacobian) {
    const Moment complement = make_scalar(1) - jacobian;
    return complement.trace() > 0 && complement.determinant() > 0;
  }
  static std::span<double> get_reals(Moment& moment) { return flat(moment); }

 private:
  double compute_gain(double squared_length) const {
    return squared_length > scale_ * scale_ ? 1 - scale_ / std::sqrt(squared_length) : 0;
  }

  double scale_;
  /// The inverse of the squared threshold, in units of `scale_`.
  Moment metric_;
};

#pragma omp declare reduction(+ : Eigen::Matrix2d : omp_out += omp_in) \
    initializer(omp_priv = Eigen::Matrix2d::Zero())

/// Returns the number of samples in a vector of `space`, over all ranks.
template <class Denoiser>
double count_samples(const Space& space) {
  return static_cast<double>(space.reals()) * sizeof(double) / sizeof(typename Denoiser::Sample);
}

/// Returns the sum of a_i b_i' over the samples of two vectors. Collective.
template <class Denoiser>
typename Denoiser::Moment sum_outer_products(const Vector& a, const Vector& b) {
  if constexpr (std::is_same_v<typename Denoiser::Moment, double>) {
    return dot(a, b);
  } else {
    const std::span left = as_entries<typename Denoiser::Sample>(a.local());
    const std::span right = as_entries<typename Denoiser::Sample>(b.local());
    typename Denoiser::Moment sum = Denoiser::make_scalar(0);
    for (std::size_t i = 0; i < left.size(); ++i)
      sum += Denoiser::multiply_outer(left[i], right[i]);
    a.space().group.sum(Denoiser::get_reals(sum));
    return sum;
  }
}

/// Writes or reads a moment as one number for each of its reals.
template <class Denoiser>
void serialize_moment(State& state, typename Denoiser::Moment& moment) {
  for (double& real : Denoiser::get_reals(moment)) state.keep(real);
}

}  // namespace phaseline
