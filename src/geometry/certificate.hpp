#pragma once

#include <optional>

#include "problems/signal.hpp"
#include "solvers/solver.hpp"

namespace phaseline {

/// A dual vector must stay this far inside the bound. Anything nearer is a tie, and so a failure.
inline constexpr double tie_margin = 1e-9;

/// Whether basis pursuit has the signal on the first k coordinates as its unique minimiser.
struct RecoveryQuestion {
  const Operator& A;
  const NestedSupport& support;
  Coefficients coefficients;
};

/// Whether A_S'v equals the signs, and |a_j'v| < 1 off the support S. With independent columns on
/// S, that proves recovery (Fuchs, 2004). Collective.
bool proves_recovery(const RecoveryQuestion& question, Index k, const Vector& v);

/// How the l1 norm changes along h, from the signal on the first k coordinates. Collective.
struct Descent {
  double slope;
  double off_support;  // the l1 norm there
  double total;
  /// Under x >= 0, the l1 norm of the entries off the support that break it.
  double negative;
};
Descent measure_descent(const RecoveryQuestion& question, Index k, const Vector& h);

/// Whether A h = 0, and h does not raise the l1 norm: then x + t h is as good as x. Collective.
bool proves_failure(const RecoveryQuestion& question, Index k, const Vector& h);

/// What checked certificates say of the largest k that is recovered.
struct Threshold {
  /// Recovery holds up to here; 0 needs no proof.
  Index recovered;
  /// It fails from here on; N + 1 if no k is known to fail.
  Index failed;
  std::optional<Vector> dual = std::nullopt;
  std::optional<Vector> descent = std::nullopt;
  /// The last k between them that was tried without a verdict.
  std::optional<Index> undecided = std::nullopt;

  bool is_exact() const { return failed == recovered + 1; }
};

}  // namespace phaseline
