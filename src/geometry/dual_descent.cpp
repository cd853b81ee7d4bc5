#include "geometry/dual_descent.hpp"

#include <array>

#include "solvers/l1/shrinkage.hpp"

namespace phaseline {

namespace {

/// Moves `blend` this share of the way to `next`, and returns its squared length.
double mix(double share, const Vector& next, Vector& blend) {
  const std::span from = next.local();
  const std::span to = blend.local();
  double squares = 0;
#pragma omp simd reduction(+ : squares)
  for (std::size_t i = 0; i < to.size(); ++i) {
    to[i] = (1 - share) * to[i] + share * from[i];
    squares += to[i] * to[i];
  }
  return blend.space().group.sum(squares);
}

}  // namespace

DualDescent::DualDescent(const RecoveryQuestion& question, bool is_homogeneous)
    : question_(question),
      support_level_(is_homogeneous ? 0 : 1),
      v_(question.A.range()),
      direction_(question.A.range()),
      gradient_(question.A.range()),
      previous_gradient_(question.A.range()),
      w_(question.A.domain()),
      image_(question.A.domain()),
      excess_(question.A.domain()),
      blend_(question.A.domain()),
      leak_(question.A.range()) {}

void DualDescent::aim_at(const Target& target, const Vector* start) {
  if (start != nullptr) copy(*start, v_);
  target_ = target;
  question_.A.adjoint(v_, w_);
  with_entry_type(w_.space().field, [&]<class Entry>(Entry) {
    const std::span signs = as_entries<Entry>(question_.support.signs.local());
    const std::span image = as_entries<Entry>(image_.local());
    for (std::size_t j = 0; j < image.size(); ++j)
      image[j] = signs[j] * (question_.support.position[j] < target.k ? support_level_ : 0.0);
  });
  measures_ = measure<true>(-1);
  turn(0, true);
}

void DualDescent::step() {
  question_.A.adjoint(direction_, image_);
  turn(search_line(), false);
}

/// At w + distance image. Without moving, only the curvature.
template <bool Moves>
DualDescent::Measures DualDescent::measure(double distance) {
  const std::uint32_t* position = question_.support.position.data();
  const Index count = w_.space().local.count;
  const auto k = static_cast<std::uint32_t>(target_.k);
  const double bound = support_level_ - target_.margin;
  const double tilt = target_.tilt;
  std::array sums = with_l1(question_.coefficients, [=, this]<class L1>(L1) {
    auto* w = entries_of<L1>(w_);
    auto* excess = entries_of<L1>(excess_);
    const auto* image = entries_of<L1>(image_);
    double squares = 0;
    double slope = 0;
    double curvature = 0;
    double peaks = 0;
#pragma omp simd reduction(+ : squares, slope, curvature, peaks)
    for (Index j = 0; j < count; ++j) {
      const double pinned = is_negative(static_cast<std::int32_t>(position[j] - k));
      const auto e = image[j];
      const auto moved = Moves ? w[j] + distance * e : w[j];
      curvature += pinned * inner(e, e) + (1 - pinned) * L1::stiffness(moved, bound, e);
      if constexpr (Moves) {
        const auto r = pinned * moved + (1 - pinned) * (L1::shrink(moved, bound) + tilt);
        const double square = inner(r, r);
        w[j] = moved;
        excess[j] = r;
        squares += square;
        slope += inner(r, e);
        const double eighth = (square * square) * (square * square);
        peaks += eighth * eighth;
      }
    }
    return std::array{squares, slope, curvature, peaks};
  });
  w_.space().group.sum(sums);
  return {sums[0], sums[3], sums[1], sums[2]};
}

/// Newton's method on a slope that rises piecewise linearly, kept within a bracket. Its first
/// step is nearly always good enough. Returns the distance moved.
double DualDescent::search_line() {
  double at = 0;
  double low = 0;
  double high = HUGE_VAL;
  Measures here = measure<false>(0);
  here.slope = descent_;
  constexpr int most_steps = 30;
  for (int step = 0; step < most_steps && std::abs(here.slope) > 0.25 * std::abs(descent_);
       ++step) {
    (here.slope < 0 ? low : high) = at;
    double next = at - here.slope / here.curvature;
    if (!(next > low && next < high)) next = std::isinf(high) ? 2 * low + 1 : (low + high) / 2;
    measures_ = here = measure<true>(next - at);
    at = next;
  }
  return at;
}

/// Moves v, and chooses the next direction by Polak and Ribiere's rule.
void DualDescent::turn(double distance, bool forgets) {
  std::swap(gradient_, previous_gradient_);
  question_.A.apply(excess_, gradient_);
  const std::span v = v_.local();
  const std::span d = direction_.local();
  const std::span g = gradient_.local();
  const std::span previous = previous_gradient_.local();
  const std::span leak = leak_.local();
  double squares = 0;
  double with_previous = 0;
  double with_leak = 0;
#pragma omp simd reduction(+ : squares, with_previous, with_leak)
  for (std::size_t i = 0; i < g.size(); ++i) {
    squares += g[i] * g[i];
    with_previous += g[i] * previous[i];
    with_leak += g[i] * leak[i];
  }
  std::array sums{squares, with_previous, with_leak};
  v_.space().group.sum(sums);

  double beta =
      forgets || gradient_squares_ == 0 ? 0 : std::max(0.0, sums[0] - sums[1]) / gradient_squares_;
  gradient_squares_ = sums[0];
  // The line search left g'd as its last slope.
  if (beta * measures_.slope > gradient_squares_ / 2) beta = 0;
  descent_ = beta * measures_.slope - gradient_squares_;
#pragma omp simd
  for (std::size_t i = 0; i < g.size(); ++i) {
    v[i] += distance * d[i];
    d[i] = beta * d[i] - g[i];
  }

  // Minimal residual smoothing (Zhou and Walker, 1994): the gradients are nearly orthogonal, so a
  // blend of them is far shorter than any.
  const double apart = leak_squares_ - 2 * sums[2] + gradient_squares_;
  const double share =
      forgets || !(apart > 0) ? 1 : std::clamp((leak_squares_ - sums[2]) / apart, 0.0, 1.0);
  leak_squares_ = mix(share, gradient_, leak_);
  blend_squares_ = mix(share, excess_, blend_);
}

}  // namespace phaseline
