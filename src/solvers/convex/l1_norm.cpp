#include "solvers/convex/l1_norm.hpp"

#include <utility>

#include "core/dense.hpp"
#include "solvers/l1/shrinkage.hpp"

namespace phaseline {

L1Norm::L1Norm(const Space& space, Coefficients coefficients, Index block,
               std::span<const double> weights)
    : space_(space), coefficients_(coefficients), block_(block), weights_(weights) {
  const Range own = space.local;
  if (own.count > 0) heights_.resize((own.end() + block - 1) / block - own.first / block);
}

L1Norm L1Norm::with_weights_of(std::vector<double> weights) const {
  auto owned = std::make_shared<const std::vector<double>>(std::move(weights));
  L1Norm penalty(space_, coefficients_, 1, *owned);
  penalty.owned_weights_ = std::move(owned);
  return penalty;
}

void L1Norm::for_each_block(auto reals, auto visit) const {
  const Range own = space_.local;
  const Index width = reals_per_entry(space_.field);
  for (Index place = 0; place < std::ssize(heights_); ++place) {
    const Index start = (own.first / block_ + place) * block_ - own.first;
    const Index first = std::max<Index>(start, 0);
    visit(place, view(reals.subspan(first * width,
                                    (std::min(start + block_, own.count) - first) * width)));
  }
}

const std::vector<double>& L1Norm::heights(const Vector& x) const {
  if (block_ == 1) {
    const double* reals = x.local().data();
    double* out = heights_.data();
    const Index count = space_.local.count;
    with_l1(coefficients_, [=]<class L1>(L1) {
#pragma omp simd
      for (Index j = 0; j < count; ++j) out[j] = positive_part(L1::height_at(reals, j));
    });
    return heights_;
  }
  const bool positive = coefficients_ == Coefficients::nonnegative;
  for_each_block(x.local(), [&](Index place, const auto& part) {
    heights_[place] = positive ? part.cwiseMax(0).squaredNorm() : part.squaredNorm();
  });
  // The ranks tell each other their parts of their outermost blocks.
  const Index first = space_.local.first / block_;
  const Index last = first + std::ssize(heights_) - 1;
  std::vector<double> ends;
  if (last >= first) ends = {static_cast<double>(first), std::exchange(heights_.front(), 0)};
  if (last > first)
    ends.insert(ends.end(), {static_cast<double>(last), std::exchange(heights_.back(), 0)});
  ends = space_.group.all_gather(ends);
  for (std::size_t i = 0; i < ends.size(); i += 2) {
    if (const auto block = static_cast<Index>(ends[i]); block >= first && block <= last)
      heights_[block - first] += ends[i + 1];
  }
  for (double& height : heights_) height = std::sqrt(height);
  return heights_;
}

double L1Norm::value(const Vector& x) const {
  const auto own = std::span(heights(x)).subspan(first_owned());
  return space_.group.sum(weights_.empty() ? total_of(own) : view(own).dot(view(weights_)));
}

double L1Norm::dual(const Vector& v) const {
  const auto all = view(std::span(heights(v)));
  double largest = 0;
  if (weights_.empty()) {
    if (all.size() > 0) largest = all.maxCoeff();
  } else {
#pragma omp simd reduction(max : largest)
    for (Index j = 0; j < all.size(); ++j) {
      const double ratio = all[j] / (weights_[j] > 0 ? weights_[j] : HUGE_VAL);
      largest = ratio > largest ? ratio : largest;
    }
  }
  return space_.group.max(largest);
}

void L1Norm::shrink(double threshold, Vector& x) const {
  if (block_ > 1) {
    heights(x);
    for_each_block(x.local(), [&](Index place, auto part) {
      if (coefficients_ == Coefficients::nonnegative) part = part.cwiseMax(0);
      part *= heights_[place] > threshold ? 1 - threshold / heights_[place] : 0;
    });
    return;
  }
  double* reals = x.local().data();
  const Index count = space_.local.count;
  with_weights(weights_, [=, this](auto weight) {
    with_l1(coefficients_, [=]<class L1>(L1) {
#pragma omp simd
      for (Index j = 0; j < count; ++j) L1::shrink_at(reals, j, threshold * weight(j));
    });
  });
}

// Newton's method on the norm that a threshold leaves (Michelot, 1986). That norm is convex and
// piecewise linear, so the threshold rises to its root in a few steps.
double L1Norm::project(double radius, Vector& x) const {
  heights(x);
  double threshold = 0;
  for (;;) {
    std::array sums = with_weights(weights_, [=, this](auto weight) {
      const double* height = heights_.data();
      const Index count = std::ssize(heights_);
      double norm = 0;
      double slope = 0;
#pragma omp simd reduction(+ : norm, slope)
      for (Index j = first_owned(); j < count; ++j) {
        const double counted = weight(j) * is_negative(threshold * weight(j) - height[j]);
        norm += counted * height[j];
        slope += counted * weight(j);
      }
      return std::array{norm, slope};
    });
    space_.group.sum(sums);
    const double next = (sums[0] - radius) / sums[1];
    if (!(next > threshold)) break;
    threshold = next;
  }
  shrink(threshold, x);
  return threshold;
}

}  // namespace phaseline
