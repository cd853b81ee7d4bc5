#pragma once

#include "operators/convolution/convolution.hpp"
#include "solvers/dictionary/sparsity.hpp"
#include "solvers/solver.hpp"

// The iterations of the dictionary solvers.
namespace phaseline {

struct DictionaryTask {
  AtomLayout layout;
  Sparsity sparsity;
  /// To start from; none if the method is to find its own.
  std::vector<double> atoms;
  bool learns;
  double tolerance;
  /// The most places in a working set.
  Index capacity;
  /// How many replacements of an atom may fail in a row.
  Index restarts;
  /// Whether the solution's parts include them, beside the atoms.
  bool keeps_activations = true;
};

/// An iteration whose factors can be read.
class FactorIteration : public Iteration {
 public:
  virtual Factors factors() const = 0;
};

/// Alternation on a working set. Each pass over all places counts as a call of `counter`.
std::unique_ptr<FactorIteration> start_alternation(const Vector& y, DictionaryTask task,
                                                   const Operator& counter);

/// So many projected gradient steps in each factor, of the length `step` / sqrt(t).
std::unique_ptr<Iteration> start_plain(const Observation& observation, DictionaryTask task,
                                       double step, Index steps, const Stream& random);

}  // namespace phaseline
