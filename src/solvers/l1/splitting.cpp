// Peaceman-Rachford splitting between shrinkage and the projection onto A x = y, anchored as in
// Halpern (1967). It restarts as the fixed-point residual falls, and then rebalances the threshold
// between the primal and the dual, as solvers of linear programs do (Applegate et al., 2021).
// The projection's multiplier is a dual vector, so every step knows its duality gap.
#include "solvers/l1/splitting.hpp"

#include <array>

#include "operators/gram_solver.hpp"
#include "solvers/l1/halpern_cycle.hpp"
#include "solvers/l1/shrinkage.hpp"

namespace phaseline {
namespace {

template <class L1>
class Splitting : public Iteration {
 public:
  Splitting(const Observation& observation, bool orthonormal_rows, double tolerance)
      : data_(observation),
        tolerance_(tolerance),
        gram_(GramSolver::of_rows(observation.A, orthonormal_rows)) {}

  Progress step() override {
    const double dual = project();
    if (steps_++ == 0) return begin();

    const bool restarts = cycle_.is_over();
    const Sums sums = restarts ? advance<true>() : advance<false>();
    std::swap(p_, correction_);
    const double distance = std::sqrt(sums.distance);
    cycle_.add(distance);
    if (restarts) restart();

    const double bound = sums.height > 0 ? dual / sums.height : 0;
    double residual =
        std::max({std::abs(1 - bound / sums.l1), distance / std::sqrt(sums.squares), 1e-16});
    if (residual <= tolerance_) residual = std::max(residual, data_.misfit(p_));
    return {residual};
  }

  Listing listing() override {
    return [this](State& state) {
      state.keep(z_, anchor_, q_, p_, v_, threshold_, first_threshold_, steps_, cycle_);
    };
  }

  Vector estimate() override { return p_.clone(); }
  Index patience() const override { return 3000; }

 private:
  using Entry = typename L1::Entry;

  struct Sums {
    double l1;
    double squares;
    double distance;
    double height;
  };

  /// q + correction is the point of A x = y nearest to q. Returns y'v, where correction = A'v.
  double project() {
    data_.A.apply(q_, misfit_);
    aypx(-1, data_.y, misfit_);
    if (gram_.is_identity()) {
      std::swap(v_, misfit_);
    } else {
      gram_.solve(misfit_, v_, steps_ == 0 ? 1e-3 : 0.03);
    }
    data_.A.adjoint(v_, correction_);
    return dot(data_.y, v_);
  }

  Progress begin() {
    std::swap(p_, correction_);
    first_threshold_ = threshold_ = 0.5 * norm(p_) / std::sqrt(p_.space().size);
    copy(p_, z_);
    anchor_at(1);
    return {threshold_ > 0 ? 1.0 : data_.misfit(p_)};
  }

  /// One pass: the projected point p, its measures, and the next z and q.
  template <bool Averages>
  Sums advance() {
    Entry* z = entries_of<L1>(z_);
    Entry* q = entries_of<L1>(q_);
    Entry* w = entries_of<L1>(correction_);
    const Entry* anchor = entries_of<L1>(anchor_);
    const double t = threshold_;
    const double pull = cycle_.pull();
    double l1 = 0;
    double squares = 0;
    double distance = 0;
    double height = 0;
#pragma omp simd reduction(+ : l1, squares, distance) reduction(max : height)
    for (Index j = 0; j < count(); ++j) {
      const Entry x = L1::shrink(z[j], t);
      const Entry p = 2.0 * x - z[j] + w[j];
      l1 += L1::modulus(p);
      squares += inner(p, p);
      distance += inner(p - x, p - x);
      const double own_height = L1::height(w[j]);
      height = own_height > height ? own_height : height;
      const Entry next = Averages ? z[j] + (p - x) : pull * anchor[j] + (1 - pull) * (p + w[j]);
      w[j] = p;
      z[j] = next;
      q[j] = 2.0 * L1::shrink(next, t) - next;
    }
    std::array sums{l1, squares, distance};
    group().sum(sums);
    return {sums[0], sums[1], sums[2], group().max(height)};
  }

  /// z is x plus the threshold times a dual vector. Balance how far the two moved in this cycle.
  void restart() {
    const Entry* z = entries_of<L1>(z_);
    const Entry* anchor = entries_of<L1>(anchor_);
    const double t = threshold_;
    double primal = 0;
    double dual = 0;
#pragma omp simd reduction(+ : primal, dual)
    for (Index j = 0; j < count(); ++j) {
      const Entry moved = L1::shrink(z[j], t) - L1::shrink(anchor[j], t);
      primal += inner(moved, moved);
      dual += inner(z[j] - anchor[j] - moved, z[j] - anchor[j] - moved);
    }
    std::array sums{primal, dual};
    group().sum(sums);
    const double factor =
        sums[1] > 0 ? std::clamp(std::pow(sums[0] / sums[1], 0.25), 0.1, 10.0) : 1;
    // Far below the signal, the dual part of z would be lost to rounding.
    anchor_at(std::clamp(factor * t, 1e-6 * first_threshold_, 1e3 * first_threshold_) / t);
  }

  /// Starts a cycle from z, with the threshold and z's dual part multiplied by `factor`.
  void anchor_at(double factor) {
    Entry* z = entries_of<L1>(z_);
    Entry* q = entries_of<L1>(q_);
    Entry* anchor = entries_of<L1>(anchor_);
    const double t = threshold_;
#pragma omp simd
    for (Index j = 0; j < count(); ++j) {
      const Entry x = L1::shrink(z[j], t);
      const Entry next = x + factor * (z[j] - x);
      anchor[j] = z[j] = next;
      q[j] = 2.0 * x - next;
    }
    threshold_ *= factor;
    scale(steps_ == 1 ? 0 : factor, v_);
    cycle_.restart();
  }

  const Communicator& group() const { return z_.space().group; }
  Index count() const { return z_.space().local.count; }

  Observation data_;
  double tolerance_;
  GramSolver gram_;
  Vector z_{data_.A.domain()};
  Vector anchor_{data_.A.domain()};
  Vector q_{data_.A.domain()};  // z, reflected in its shrinkage
  Vector correction_{data_.A.domain()};
  Vector p_{data_.A.domain()};
  Vector misfit_{data_.A.range()};
  Vector v_{data_.A.range()};
  double threshold_ = 0;
  double first_threshold_ = 0;
  Index steps_ = 0;
  HalpernCycle cycle_;
};

}  // namespace

std::unique_ptr<Iteration> start_splitting(const Observation& observation,
                                           Coefficients coefficients, bool orthonormal_rows,
                                           double tolerance) {
  return with_l1(coefficients, [&]<class L1>(L1) -> std::unique_ptr<Iteration> {
    return std::make_unique<Splitting<L1>>(observation, orthonormal_rows, tolerance);
  });
}

Demand splitting_demand(const ProblemSize& size) {
  // Between the hundred steps of an easy instance and the many thousands past the transition.
  constexpr double steps = 2000;
  return {.bytes = size.vectors(7, 7),
          .cost = steps * (2 * size.A.product_cost + size.gram_cost() + 0.3 * size.vectors(1, 0))};
}

}  // namespace phaseline
