#include "core/dense.hpp"
#include "solvers/convex/l1_norm.hpp"
#include "solvers/l1/shrinkage.hpp"

namespace phaseline {
namespace {

/// The output alone tells which entries survived, their direction and their former length.
template <Index Width>
double pull_back_entries(const double* output, double* gradient, Index count, double threshold,
                         auto weight) {
  double slope = 0;
#pragma omp simd reduction(+ : slope)
  for (Index j = 0; j < count; ++j) {
    double squares = 0;
    double along = 0;
    for (Index i = Width * j; i < Width * (j + 1); ++i) {
      squares += output[i] * output[i];
      along += output[i] * gradient[i];
    }
    constexpr double tiny = 1e-300;
    const double length = std::sqrt(squares);
    const double inverse = length / (squares + tiny);
    const double kept = length / (length + threshold * weight(j) + tiny);
    along *= inverse;
    slope -= weight(j) * along;
    for (Index i = Width * j; i < Width * (j + 1); ++i)
      gradient[i] = kept * gradient[i] + (1 - kept) * along * inverse * output[i];
  }
  return slope;
}

}  // namespace

double L1Norm::pull_back_shrink(double threshold, const Vector& output, Vector& gradient) const {
  if (threshold == 0 && coefficients_ != Coefficients::nonnegative) return 0;
  return space_.group.sum(with_weights(weights_, [&](auto weight) {
    using Weight = decltype(weight);
    return (space_.field == Field::complex
                ? pull_back_entries<2, Weight>
                : pull_back_entries<1, Weight>)(output.local().data(), gradient.local().data(),
                                                space_.local.count, threshold, weight);
  }));
}

void L1Norm::shrink(const TracedNumber& threshold, TracedVector& x) const {
  x.tape().perform(
      [=, this](VectorTape::Kept& kept) {
        shrink(threshold.value(), x.target());
        kept.add(x.value());
      },
      [=, this](const VectorTape::Kept& kept) {
        if (x.gradient() != nullptr)
          threshold.add_gradient(pull_back_shrink(threshold.value(), kept.first(), *x.gradient()));
      });
}

// The threshold is (the survivors' norm - radius) / (the sum of their squared weights).
void L1Norm::project(const TracedNumber& radius, TracedVector& x) const {
  const auto threshold = std::make_shared<double>();
  x.tape().perform(
      [=, this](VectorTape::Kept& kept) {
        *threshold = project(radius.value(), x.target());
        kept.add(x.value());
      },
      [=, this](const VectorTape::Kept& kept) {
        if (x.gradient() == nullptr) return;
        const double slope = pull_back_shrink(*threshold, kept.first(), *x.gradient());
        if (*threshold == 0) return;
        const std::vector<double>& lengths = heights(kept.first());
        double squares = 0;
        for (Index j = 0; j < space_.local.count; ++j)
          squares += lengths[j] > 0 ? weight(j) * weight(j) : 0;
        const double factor = slope / space_.group.sum(squares);
        const Index width = reals_per_entry(space_.field);
        for (Index i = 0; i < space_.local_reals().count; ++i) {
          if (const double length = lengths[i / width]; length > 0)
            x.gradient()->local()[i] +=
                factor * weight(i / width) * kept.first().local()[i] / length;
        }
        radius.add_gradient(-factor);
      });
}

TracedNumber L1Norm::dual(const TracedVector& v) const {
  const TracedNumber result(v.tape(), dual(v.value()));
  const Index width = reals_per_entry(space_.field);
  Index place = 0;
  while (place < space_.local.count && heights_[place] / weight(place) < result.value()) ++place;
  const double own =
      place < space_.local.count ? static_cast<double>(space_.local.first + place) : HUGE_VAL;
  std::vector<double> slopes;
  if (own == space_.group.min(own) && result.value() > 0) {
    for (const double real : v.value().local().subspan(place * width, width))
      slopes.push_back(real / (heights_[place] * weight(place)));
  }
  v.tape().perform([](VectorTape::Kept&) {},
                   [=](const VectorTape::Kept&) {
                     if (!result.gradient()) return;
                     v.add_gradient([&](Vector& term) {
                       set_zero(term);
                       for (Index i = 0; i < std::ssize(slopes); ++i)
                         term.local()[place * width + i] = *result.gradient() * slopes[i];
                     });
                   });
  return result;
}

}  // namespace phaseline
