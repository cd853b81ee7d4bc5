#pragma once

#include "geometry/dual_descent.hpp"
#include "operators/gram_solver.hpp"

namespace phaseline {

/// Decides recovery at one k after another, from products alone, each from where the last ended.
/// All collective.
class Prober {
 public:
  Prober(const RecoveryQuestion& question, const OperatorTraits& traits);

  /// `margin` is a guess at the room that a dual certificate for k has.
  void begin(Index k, double margin);
  /// Takes one step. Once the probe is over, returns whether it has narrowed `threshold` by a
  /// checked certificate, which it has about `most_products` to find.
  std::optional<bool> advance(Index most_products, Threshold& threshold);
  void keep_in(State& state);

 private:
  enum class Finding : std::uint8_t { none, verdict, dead_end };

  std::optional<Vector> find_ones_preimage() const;
  void undo_runaway_tilt();
  Finding try_recovery(Threshold& threshold);
  Finding try_failure(Threshold& threshold);
  /// The counterpart of `try_failure` for the homogeneous question.
  Finding try_tie(Threshold& threshold);
  /// Whether the support's columns are independent. If not, leaves a null vector in `witness`.
  bool is_injective(const GramSolver& gram, Vector& witness) const;
  bool accept_failure(const Vector& h, Threshold& threshold) const;
  /// How far the excess is from the null space, relative to its length.
  double leak() const;

  const RecoveryQuestion& question_;
  double column_energy_;
  double gain_;  // of A on a typical vector of its row space
  GramSolver rows_;
  /// For a nonnegative signal: the v whose A'v is the vector of ones, if there is one.
  std::optional<Vector> ones_preimage_;
  DualDescent descent_;
  std::optional<Vector> before_tilt_;
  double tilt_below_ = 0;  // the leak
  double close_enough_ = 0;
  /// The products of this probe: so far, and before it next tries for a failure.
  Index spent_ = 0;
  Index next_try_ = 0;
};

}  // namespace phaseline
