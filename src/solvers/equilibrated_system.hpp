#pragma once

#include <functional>

#include "operators/equilibration.hpp"
#include "solvers/solver.hpp"

// Runs a method on A x = y with its rows or columns rescaled. All collective.
namespace phaseline {

using IterationFactory = std::function<std::unique_ptr<Iteration>(const Observation&)>;

/// The base of an iteration that wraps another and changes only some of its behavior.
class ForwardingIteration : public Iteration {
 public:
  Progress step() override { return inner_->step(); }
  Vector estimate() override { return inner_->estimate(); }
  Index patience() const override { return inner_->patience(); }
  Listing listing() override { return inner_->listing(); }
  void amend(Solution& solution) override { inner_->amend(solution); }

 protected:
  /// A derived constructor sets it, after the members that it refers to.
  std::unique_ptr<Iteration> inner_;
};

/// D A and D y, for the D of `RowEquilibration`. A x = y has the same solutions.
class EquilibratedSystem {
 public:
  EquilibratedSystem(const Observation& observation, const OperatorTraits& traits);

  bool is_unchanged() const { return rows_.is_identity(); }
  Observation get_observation() const;

 private:
  Observation original_;
  RowEquilibration rows_;
  std::optional<Vector> y_;
};

/// Calls `start` on the equilibrated system. An observation on a tape is passed as it is.
std::unique_ptr<Iteration> start_on_equilibrated_rows(const Observation& observation,
                                                      const OperatorTraits& traits,
                                                      const IterationFactory& start);

/// Whether `may_be_ill_conditioned`, and the column norms of `A` differ by over a factor of four.
bool has_unequal_columns(const Operator& A, const OperatorTraits& traits);

/// If `has_unequal_columns`, calls `start` on A F, for the F of `ColumnFactors`, and multiplies its
/// estimate by F. Otherwise, and on a tape, it calls `start` on `observation`.
std::unique_ptr<Iteration> start_on_normalized_columns(const Observation& observation,
                                                       const OperatorTraits& traits,
                                                       const IterationFactory& start);

}  // namespace phaseline
