#pragma once

#include <cstdint>
#include <vector>

#include "operators/operator.hpp"

namespace phaseline {

/// A_S, for S the columns whose position is below k. Its vectors hold only those entries.
/// Its products count as A's. Collective.
class ColumnSubset : public Operator {
 public:
  ColumnSubset(const Operator& A, std::span<const std::uint32_t> position, Index k);

  /// From a vector of A's domain, and back to one, whose other entries are left alone.
  void restrict(std::span<const double> full, std::span<double> part) const;
  void extend(std::span<const double> part, std::span<double> full) const;

  void multiply(std::span<const double> x, std::span<double> y) const override;
  void multiply_adjoint(std::span<const double> y, std::span<double> x) const override;

 private:
  ColumnSubset(const Operator& A, std::vector<std::uint32_t> reals);

  const Operator& A_;
  std::vector<std::uint32_t> reals_;  // where each of ours lies among A's
  Buffer input_;                      // stays zero off S
  Buffer output_;
};

}  // namespace phaseline
