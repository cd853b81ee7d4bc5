#pragma once

#include "operators/operator.hpp"

namespace phaseline {

/// A after a diagonal matrix that can change, such as weights or a mask. Its products count as A's.
class ScaledColumns : public Operator {
 public:
  explicit ScaledColumns(const Operator& A);

  /// One for each real of x; at first zero.
  Vector& factors() { return factors_; }

  void multiply(std::span<const double> x, std::span<double> y) const override;
  void multiply_adjoint(std::span<const double> y, std::span<double> x) const override;

 private:
  const Operator& A_;
  Vector factors_;
  Buffer scaled_;
};

}  // namespace phaseline
