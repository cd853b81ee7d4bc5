#include "geometry/threshold_search.hpp"

#include "geometry/prober.hpp"

namespace phaseline {
namespace {

/// Gallops until the threshold is bracketed, then bisects. A probe that runs long is close to the
/// threshold, so it is dropped for one on either side, half the resolution away.
class Bracketing {
 public:
  Bracketing(const SearchPlan& plan, Index N) : plan_(plan), N_(N), stride_(plan.stride) {}

  Index next(const Threshold& known) {
    const auto is_open = [&](Index k) { return known.recovered < k && k < known.failed; };
    if (known.undecided) {
      const Index below = *known.undecided - std::max<Index>(1, plan_.resolution / 2);
      const Index above = std::max(*known.undecided + 1, below + plan_.resolution);
      if (is_open(below)) return below;
      if (is_open(above)) return above;
    }
    Index k = (known.recovered + known.failed) / 2;
    if (known.recovered == 0 && known.failed > N_) {
      k = plan_.start;
    } else if (known.failed > N_) {
      k = known.recovered + std::exchange(stride_, 2 * stride_);
    } else if (known.recovered == 0) {
      k = std::max(k, known.failed - std::exchange(stride_, 2 * stride_));
    }
    return std::clamp(k, known.recovered + 1, known.failed - 1);
  }

  void keep_in(State& state) { state.keep(stride_); }

 private:
  SearchPlan plan_;
  Index N_;
  Index stride_;
};

/// What a probe half the resolution from the threshold takes. The cost grows as the inverse of the
/// relative distance.
double probe_products(const SearchPlan& plan, const OperatorTraits& traits) {
  const double sharpness =
      static_cast<double>(plan.start + plan.stride) / static_cast<double>(plan.resolution);
  return (500 + 12 * sharpness) * (traits.orthonormal_rows ? 1 : 3);
}

}  // namespace

SearchPlan SearchPlan::around(double guess, Index resolution, Index most_products) {
  const Index stride = std::max<Index>(resolution, std::llround(2 * std::sqrt(guess)));
  return {std::llround(guess) - stride / 2, stride, resolution, most_products};
}

Threshold search_for_threshold(const RecoveryQuestion& question, const OperatorTraits& traits,
                               const SearchPlan& plan, Bookmark* bookmark) {
  const Index N = question.A.domain().size;
  Threshold known{.recovered = 0, .failed = N + 1};
  Prober prober(question, traits);
  Bracketing bracketing(plan, N);
  // With no room to step aside, a probe gets all that is allowed.
  Index allowance =
      plan.resolution >= 4 ? std::llround(probe_products(plan, traits)) : plan.most_products;
  int lost = 0;
  Index k = 0;  // between probes
  const Operator& A = question.A;
  Resumable loop(bookmark, A.domain().group, [&, earlier_calls = A.calls()](State& state) {
    Index undecided = known.undecided.value_or(0);
    state.keep(known.recovered, known.failed, undecided, prober, bracketing, allowance, lost, k);
    if (undecided > 0) known.undecided = undecided;
    keep_calls(state, A, earlier_calls);
  });
  while (known.failed - known.recovered > plan.resolution && lost < 3) {
    loop.between_steps();
    if (k == 0) {
      k = bracketing.next(known);
      if (lost > 0 && k == known.undecided) break;
      // The margin that a certificate can have is about its relative distance from the threshold.
      const auto room = static_cast<double>(std::min(known.failed - known.recovered, plan.stride));
      prober.begin(k, std::min(0.05, 0.05 * room / static_cast<double>(k)));
    }
    const Index limit = std::min(allowance, plan.most_products);
    const std::optional<bool> is_decided = prober.advance(limit, known);
    if (!is_decided) continue;
    if (!*is_decided) {
      known.undecided = k;
      allowance = 2 * limit;
      lost += static_cast<int>(limit == plan.most_products);
    }
    k = 0;
    if (known.undecided <= known.recovered || known.undecided >= known.failed)
      known.undecided.reset();
  }
  return known;
}

Demand search_demand(const ProblemSize& size, const SearchPlan& plan) {
  const double products = 3 * probe_products(plan, size.A);
  // The descent, both certificates, and the conjugate gradients that check them.
  return {.bytes = size.vectors(9, 15),
          .cost = products * (size.A.product_cost + 0.2 * size.vectors(1, 0))};
}

}  // namespace phaseline
