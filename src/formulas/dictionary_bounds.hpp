#pragma once

namespace phaseline {

/// Bounds on the risk E|estimate - x|^2 / N of convolutional dictionary learning with |R|_1 at most
/// `radius`, after Singh, Poczos and Ma (2017). The upper ones hold for any such estimate that fits
/// y as well as a truth within that radius does.
struct DictionaryBounds {
  double N;
  double taps;
  /// At which an atom fits: N - n + 1 in one dimension.
  double positions;
  double radius;
  double sigma;

  /// For sub-Gaussian entries of noise, however they depend on each other.
  double dependent() const;
  /// For independent Gaussian noise, from the expected largest norm of the noise under an atom.
  double independent() const;
  /// The paper's bound for independent noise, which is false for long atoms.
  double independent_published() const;
  /// The paper's lower bound on the worst risk over all such truths, for any estimator. NaN where
  /// it exceeds sigma^2, the risk of y itself.
  double minimax() const;
};

}  // namespace phaseline
