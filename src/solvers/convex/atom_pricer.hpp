#pragma once

#include <optional>
#include <vector>

#include "core/dense.hpp"
#include "solvers/convex/program.hpp"

namespace phaseline {

/// A unit vector within one group of the penalty. A group is an entry of x, or a block of entries.
struct PenaltyAtom {
  Index group;
  double weight;
  /// The atom's nonzero part on this rank, and the index of its first local real.
  Eigen::VectorXd values;
  Index offset;
  /// The norm of A times the atom.
  double column_norm = 0;
  /// Distinguishes it from other atoms of its group.
  Index serial = 0;

  void add_to(double coefficient, Vector& x) const {
    view(x.local()).segment(offset, values.size()) += coefficient * values;
  }
};

/// Finds the groups g that violate the dual constraint |A_g'r| <= lambda w_g. All collective.
class AtomPricer {
 public:
  /// `column_energy` stands for the squared column norms if the entries of A are not known.
  AtomPricer(const Program& program, double column_energy);

  /// Computes A'r. `residual` holds all of r on every rank.
  void price(const Eigen::VectorXd& residual);
  /// Returns the atom of the group whose violation is largest relative to its column norms. It
  /// ignores violations within rounding error.
  std::optional<PenaltyAtom> find_violating_atom(double lambda) const;
  /// Returns the largest violation beyond rounding error, relative to lambda w_g, or relative to
  /// |A_g| |r| where that product is zero.
  double measure_violation(double lambda) const;

  /// Returns a lambda that no penalized group violates for any r of at most this norm.
  double get_lambda_bound(double residual_norm) const;
  Index get_reals_per_group() const { return reals_per_group_; }

  /// An excluded group is treated as having no violation. These two are not collective.
  void exclude(Index group);
  void clear_exclusions() { is_excluded_.assign(group_norms_.size(), false); }

 private:
  double get_excess(Index index, double lambda, double relative_error) const;

  const Program& program_;
  const Space& domain_ = program_.data.A.domain();
  Index reals_per_group_ = program_.penalty.get_block_size() * reals_per_entry(domain_.field);
  Index first_group_ = domain_.local.first / program_.penalty.get_block_size();
  Vector residual_{program_.data.A.range()};
  Vector correlations_{domain_};
  double residual_norm_ = 0;
  // One for each group with an entry on this rank.
  std::vector<double> group_norms_;
  std::vector<double> dual_magnitudes_;
  std::vector<bool> is_excluded_;
};

}  // namespace phaseline
