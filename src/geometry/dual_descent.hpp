#pragma once

#include "core/bookmark.hpp"
#include "geometry/certificate.hpp"

namespace phaseline {

/// Minimises over v half the squared distance from A'v to the set that equals the signs on the
/// support and is at most 1 - margin off it, by nonlinear conjugate gradients. Two products a
/// step, and no norm of A is needed. At a minimum, the excess of A'v over the set is a null vector.
/// All collective.
class DualDescent {
 public:
  struct Target {
    Index k;
    double margin;
    /// Added to the excess off the support, to make it positive there. Only for real entries.
    double tilt = 0;
  };

  /// If `is_homogeneous`, the set is shifted by -1: it is 0 on the support and at most -margin off
  /// it. That is only for nonnegative signals.
  DualDescent(const RecoveryQuestion& question, bool is_homogeneous);

  /// Goes on from `start`, or else from the present v.
  void aim_at(const Target& target, const Vector* start = nullptr);
  void step();

  const Target& target() const { return target_; }
  const Vector& v() const { return v_; }
  const Vector& excess() const { return excess_; }
  /// The blend of the excesses so far that is nearest to a null vector, and A times it.
  const Vector& blend() const { return blend_; }
  const Vector& leak() const { return leak_; }
  double blend_norm() const { return std::sqrt(blend_squares_); }
  double leak_norm() const { return std::sqrt(leak_squares_); }
  /// From above, by the l16 norm, which unlike a maximum is one more sum in the same pass.
  double largest_excess() const { return std::pow(measures_.peaks, 1.0 / 16); }
  void keep_in(State& state) {
    state.keep(target_.k, target_.margin, target_.tilt, v_, direction_, gradient_,
               previous_gradient_, w_, excess_, blend_, leak_, blend_squares_, leak_squares_,
               measures_.squares, measures_.peaks, measures_.slope, measures_.curvature,
               gradient_squares_, descent_);
  }
  /// Free between steps.
  Vector& scratch() { return image_; }

 private:
  struct Measures {
    double squares = 0;
    double peaks = 0;
    // The first two derivatives along the direction.
    double slope = 0;
    double curvature = 0;
  };

  template <bool Moves>
  Measures measure(double distance);
  double search_line();
  void turn(double distance, bool forgets);

  const RecoveryQuestion& question_;
  double support_level_;  // the factor of the signs: 1, or 0 if homogeneous
  Target target_{};
  Vector v_;
  Vector direction_;
  Vector gradient_;
  Vector previous_gradient_;
  Vector w_;      // A'v, less the signs on the support
  Vector image_;  // A' direction
  Vector excess_;
  Vector blend_;
  Vector leak_;
  double blend_squares_ = 0;
  double leak_squares_ = 0;
  Measures measures_;
  double gradient_squares_ = 0;
  double descent_ = 0;  // gradient'direction
};

}  // namespace phaseline
