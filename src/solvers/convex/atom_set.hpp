#pragma once

#include "solvers/active_set/updatable_qr.hpp"
#include "solvers/convex/atom_pricer.hpp"

namespace phaseline {

/// The minimizer of |y - B c|^2 / 2 + lambda w'c over all c, as a function of lambda. The columns
/// of B = Q R are A times the atoms of a set, and w holds their weights.
struct LambdaSegment {
  Eigen::VectorXd intercept;       // c at lambda = 0
  Eigen::VectorXd slope;           // (B'B)^-1 w
  Eigen::VectorXd least_residual;  // y - B c at lambda = 0
  Eigen::VectorXd dual_direction;  // Q R^-T w, which is orthogonal to least_residual

  Eigen::VectorXd get_coefficients(double lambda) const { return intercept - lambda * slope; }
  Eigen::VectorXd get_residual(double lambda) const {
    return least_residual + lambda * dual_direction;
  }
};

/// Atoms with independent columns, their nonnegative coefficients c, and the QR factorization of
/// the columns. It updates the residual y - B c and never reads y, so that the rounding error of a
/// step is proportional to that residual. Every rank holds all of it. No member is collective.
class AtomSet {
 public:
  AtomSet(Index row_count, Index capacity);

  Index size() const { return std::ssize(atoms_); }
  bool is_full() const { return size() == capacity_; }
  const std::vector<PenaltyAtom>& get_atoms() const { return atoms_; }

  /// Adds `atom`, whose column is `column`. If that depends on the set, the atom replaces another,
  /// so that B c stays and w'c falls. Returns false if it cannot, or if there is no capacity left.
  bool add(PenaltyAtom atom, const Eigen::VectorXd& column);
  /// Moves the coefficients toward those of `segment` at `lambda` until one reaches zero, and
  /// removes its atom. Returns false if none did.
  bool move_toward(const LambdaSegment& segment, double lambda);
  Eigen::VectorXd get_coefficients() const { return view(std::span(coefficients_)); }
  /// Sets y - B c. Call it before the first step.
  void set_residual(Eigen::VectorXd residual) { residual_ = std::move(residual); }

  LambdaSegment compute_segment() const;
  /// Returns the least-squares coefficients of `vector`.
  Eigen::VectorXd fit(const Eigen::VectorXd& vector) const;
  Eigen::VectorXd get_weights() const;
  /// Returns the sum of |c_i| |b_i|, to which the rounding error of B c is proportional.
  double sum_magnitudes(const Eigen::VectorXd& coefficients) const;

 private:
  Eigen::VectorXd solve(const UpdatableQr::Split& split) const;
  /// Makes room for a dependent atom, and returns its coefficient.
  std::optional<double> exchange(const PenaltyAtom& atom, const Eigen::VectorXd& combination,
                                 UpdatableQr::Split& split);
  void remove(Index index, UpdatableQr::Split* carried);

  Index capacity_;
  UpdatableQr qr_;
  std::vector<PenaltyAtom> atoms_;
  std::vector<double> coefficients_;
  Eigen::VectorXd residual_;
};

}  // namespace phaseline
