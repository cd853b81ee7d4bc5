#pragma once

#include "formulas/logistic_fit.hpp"

namespace phaseline {

/// A logistic rise between a floor and a ceiling, for tallies on [0, 1]. Its likelihood has several
/// peaks, so the search starts from the best sharp step, and climbs one parameter at a time.
class PlateauFit {
 public:
  struct Curve {
    double midpoint;
    double log_slope;
    double floor;
    double ceiling;
  };

  explicit PlateauFit(const std::vector<Tally>& tallies);

  const Curve& curve() const { return curve_; }
  double log_likelihood() const { return log_likelihood(curve_); }
  /// The best log-likelihood with one parameter held at a value.
  double profile(double Curve::* held, double value) const;

 private:
  double log_likelihood(const Curve& curve) const;
  Curve climb(Curve curve, double Curve::* held) const;

  const std::vector<Tally>& tallies_;
  Curve curve_{};
};

}  // namespace phaseline
