#pragma once

#include "core/dense.hpp"
#include "operators/scaled_columns.hpp"
#include "solvers/greedy/selection.hpp"
#include "solvers/solver.hpp"

namespace phaseline {

/// Data b = |A x|, and the spectral start that the sparse methods share. Collective.
class Moduli {
 public:
  Moduli(const Observation& observation, double column_energy);

  const Operator& A() const { return data_.A; }
  Eigen::Map<const Eigen::ArrayXd> b() const {
    return {data_.y.local().data(), std::ssize(data_.y.local())};
  }
  double column_energy() const { return column_energy_; }
  /// Estimates |x|^2.
  double energy() const { return energy_; }

  /// For each entry of x, the mean of b^2 |a|^2 over |x|^2, as if A were standard normal.
  Vector scores() const;
  /// The squared length of this rank's rows on a support.
  Eigen::ArrayXd row_energies(const Support& support) const;
  /// The top eigenvector of A' diag(weights) A on a support, with the estimated length of x.
  Vector spectral_start(const Support& support, const Eigen::ArrayXd& weights) const;

  static Eigen::ArrayXd of(const Vector& u);
  /// Multiplies each entry by its factor.
  static void weigh(const Eigen::ArrayXd& factors, Vector& u);

 private:
  /// The squared moduli of one of this rank's columns.
  Eigen::ArrayXd column(Index j) const;

  Observation data_;
  double column_energy_;
  double energy_;
  Buffer scratch_;
  std::span<const double> columns_;
};

/// What the sparse solvers of phase retrieval share.
class PhaselessSolver : public Solver {
 public:
  explicit PhaselessSolver(const Settings& settings);

  bool takes_moduli() const override { return true; }
  Demand demand() const override;
};

}  // namespace phaseline
