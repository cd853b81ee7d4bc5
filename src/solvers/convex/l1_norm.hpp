#pragma once

#include <memory>
#include <vector>

#include "core/vector.hpp"
#include "formulas/l1_curve.hpp"
#include "networks/traced_algebra.hpp"

namespace phaseline {

/// Calls `work` with the weight as a function of the entry, which loops can inline.
template <class Work>
decltype(auto) with_weights(std::span<const double> weights, Work work) {
  if (weights.empty()) return work([](Index) { return 1.0; });
  return work([weights = weights.data()](Index j) { return weights[j]; });
}

/// The penalty of every convex solver, with its proximal maps: the weighted sum of the entries'
/// moduli, or the sum of the blocks' lengths. For nonnegative coefficients it also forbids negative
/// entries. All collective; a block can lie across ranks.
class L1Norm {
 public:
  /// `weights` are this rank's, or empty for all ones.
  L1Norm(const Space& space, Coefficients coefficients, Index block,
         std::span<const double> weights);
  /// Returns the penalty of single entries with these `weights`, which it owns.
  L1Norm with_weights_of(std::vector<double> weights) const;

  double value(const Vector& x) const;
  /// The least factor by which the subgradients at zero must grow to include v. It ignores
  /// entries of weight zero.
  double dual(const Vector& v) const;
  /// The proximal map of `threshold` times the norm.
  void shrink(double threshold, Vector& x) const;
  /// Onto the ball of this radius. Returns the threshold that it took.
  double project(double radius, Vector& x) const;

  // On a tape, which this must outlive unless it only gives the dual. Blocks have no pullback.
  TracedNumber dual(const TracedVector& v) const;
  void shrink(const TracedNumber& threshold, TracedVector& x) const;
  void project(const TracedNumber& radius, TracedVector& x) const;

  Coefficients coefficients() const { return coefficients_; }
  double weight(Index j) const { return weights_.empty() ? 1 : weights_[j]; }
  Index get_block_size() const { return block_; }
  /// For each block that this rank has a part of: its length, or that of its positive part. The
  /// next call of any member overwrites them.
  const std::vector<double>& heights(const Vector& x) const;

 private:
  /// Calls `visit` with the place of each of those blocks, and its reals on this rank.
  void for_each_block(auto reals, auto visit) const;
  /// Turns the gradient of the output into that of the input, and returns that of the threshold.
  double pull_back_shrink(double threshold, const Vector& output, Vector& gradient) const;
  /// A block that began on an earlier rank is that rank's to count.
  Index first_owned() const {
    return space_.local.count > 0 && space_.local.first % block_ != 0 ? 1 : 0;
  }

  Space space_;
  Coefficients coefficients_;
  Index block_;
  std::span<const double> weights_;
  std::shared_ptr<const std::vector<double>> owned_weights_;
  mutable std::vector<double> heights_;
};

}  // namespace phaseline
