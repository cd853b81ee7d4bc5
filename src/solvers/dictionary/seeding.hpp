#pragma once

#include "solvers/dictionary/factorisation.hpp"

namespace phaseline {

/// Finds atoms one at a time. Each starts as the window of highest energy, and is learned alone
/// while its penalty comes down, so that it meets its clearest copies first. All collective.
class Seeder {
 public:
  Seeder(const AtomLayout& layout, const Space& signal, Sparsity sparsity, Index capacity);

  /// Each atom is found in what those before it leave of the target.
  std::vector<double> dictionary(const Target& target);
  /// In place of atom k, from what the others leave. It never starts from the same window twice.
  std::vector<double> replacement(const Factorisation& state, Index k);

  Index scans() const { return single_.scans(); }

 private:
  Factorisation grow(const Target& target);
  /// Zero if there is none left.
  std::vector<double> highest_window(const Target& target);
  bool was_used(Index position) const;

  Index atoms_;
  Convolution single_;
  Sparsity share_;
  Index capacity_;
  std::vector<Index> used_;
};

}  // namespace phaseline
