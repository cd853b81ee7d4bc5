#pragma once

#include "problems/signal.hpp"

// Draws whose means are a Gaussian width and a statistical dimension. They need only the largest
// entries of a Gaussian vector, which exponential spacings give exactly (Renyi, 1953), so their
// cost does not grow with N.
namespace phaseline {

struct WidthDraw {
  double width;
  double dimension;
};

/// For sparse signals: the supremum of <g, x> over the set, and the squared length of g's
/// projection on the cone of k-sparse vectors. An unbounded set is cut at the norm `scale`. A
/// control variate of mean zero takes away most of each draw's variance.
class SparseWidth {
 public:
  explicit SparseWidth(const SignalSet& set);

  WidthDraw draw(const Stream& random) const;

 private:
  /// For one of the k largest moduli.
  struct Term {
    double weight;
    double mean_log_tail;
    /// How the draw moves with that logarithm.
    WidthDraw slope;
  };

  SignalSet set_;
  std::vector<Term> terms_;
};

/// The length of g's projection on the descent cone of the l1 norm at a k-sparse point, and its
/// square.
WidthDraw descent_cone_draw(const SignalSet& set, const Stream& random);

}  // namespace phaseline
