#pragma once

// Covering numbers, as natural logarithms. `radius` is that of the covering balls.
namespace phaseline {

/// The vectors of N entries with at most k nonzero, and a norm of at most `radius`.
struct SparseBall {
  double N;
  double k;
  double radius = 1;
  /// 2 for complex entries.
  double reals = 1;
};

/// ln C(n, k), to full precision also where n is far above k.
double log_binomial(double n, double k);

/// Equation 10 of Amjad, Sokolic and Rodrigues (2018), whose delta is twice the radius.
double log_covering_upper(const SparseBall& set, double radius);

/// For real entries: the best of a volume bound and of Gilbert-Varshamov codes of supports.
double log_covering_lower(const SparseBall& set, double radius);

/// Sudakov's inequality, for a set of this Gaussian width.
double log_covering_sudakov(double width, double radius);

}  // namespace phaseline
