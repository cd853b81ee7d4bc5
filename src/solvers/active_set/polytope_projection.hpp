#pragma once

#include <cstdint>
#include <vector>

#include "solvers/active_set/pricer.hpp"
#include "solvers/active_set/updatable_qr.hpp"

namespace phaseline {

/// The point w of a polytope that is nearest to a target, by the dual active-set method of
/// Goldfarb and Idnani (1983). The target, at first the origin, can move and constraints can be
/// pinned; the search then goes on from the same factorisation.
class PolytopeProjection {
 public:
  enum class Outcome : std::uint8_t { moved, feasible, infeasible };

  /// The least-squares combination of the active normals for a vector.
  struct Fit {
    Eigen::VectorXd coefficients;  // one for each constraint
    double distance;
    /// Twice the share of the coefficients' l1 norm whose sign opposes its constraint's side.
    double opposed_share;
  };

  /// The columns of `normals`, which must outlive this, are the b_j of the slabs.
  PolytopeProjection(const ConstMatrixView& normals, Slabs slabs);

  /// Enforces one violated constraint.
  Outcome step();
  /// Demands b_j'w = value from now on. A b_j that depends on earlier pins is infeasible.
  Outcome pin(Index constraint, double value);
  /// Moves the target by amount times direction.
  void pull(const Eigen::VectorXd& direction, double amount);

  const Eigen::VectorXd& point() const { return w_; }
  /// The combination of the normals that leads from the point to the target.
  Eigen::VectorXd multipliers() const;
  /// After `infeasible`: a combination of the normals that is zero, and contradicts their bounds.
  const Eigen::VectorXd& ray() const { return ray_; }
  /// Returns the part of `b` that `pull` and `fit` ignore, since all normals are orthogonal to it.
  Eigen::VectorXd get_part_outside_span(const Eigen::VectorXd& b) const {
    return qr_.get_part_outside_span(b);
  }
  Fit fit(const Eigen::VectorXd& b);

 private:
  /// The active constraint side b_j'w <= side bound_j, which holds with equality.
  struct Active {
    Index constraint;
    double side;
    double multiplier;
    bool pinned;
  };
  struct Block {
    Index position = -1;
    double force;
  };

  Outcome enforce(const Pricer::Violation& violation, bool pinned);
  /// Whether a normal of this length, this far from the active ones' span, is off it.
  bool is_independent(double distance, double length) const;
  /// The first multiplier that a growing force along `split_` brings to zero.
  Block first_block();
  void push(double force, bool moves);
  void release(Index position, UpdatableQr::Split* carried);

  ConstMatrixView normals_;
  Pricer pricer_;
  UpdatableQr qr_;
  std::vector<Active> active_;
  Eigen::VectorXd w_;
  Eigen::VectorXd ray_;
  // The force that is being applied, and how fast it lowers each multiplier.
  Eigen::VectorXd force_;
  UpdatableQr::Split split_;
  Eigen::VectorXd rates_;
};

}  // namespace phaseline
