// Orthogonal AMP (Ma and Ping, 2017), which is VAMP (Rangan, Schniter and Fletcher, 2019) without
// noise. Both halves are made free of divergence, so that their errors stay independent:
//   r <- u + (N / m) A^+ (y - A u),   u <- (shrink(r) - d r) / (1 - d),   d = mean shrink'(r).
#include "operators/gram_solver.hpp"
#include "solvers/message_passing/message_passing.hpp"

namespace phaseline {
namespace {

template <class Denoiser>
class VampIteration : public Iteration {
 public:
  VampIteration(const Observation& observation, double alpha, bool orthonormal_rows,
                double tolerance)
      : data_(observation),
        alpha_(alpha),
        tolerance_(tolerance),
        gram_(GramSolver::of_rows(observation.A, orthonormal_rows)) {}

  Progress step() override {
    if (y_norm_ == 0) return {0};
    const double unknowns = count_samples<Denoiser>(u_.space());
    const double rank = std::min(unknowns, count_samples<Denoiser>(misfit_.space()));
    if (multiplier_) {
      set_zero(*multiplier_);
      gram_.solve(misfit_, *multiplier_, 1e-4);
    }
    const Vector& multiplier = multiplier_ ? *multiplier_ : misfit_;
    // The squared length of the part of u's error that A sees, which is rank / N of it.
    const Moment seen = sum_outer_products<Denoiser>(misfit_, multiplier);
    data_.A.adjoint(multiplier, correction_);
    threshold_ = alpha_ * Denoiser::compute_square_root((unknowns / rank - 1) * seen / rank);
    denoise(extrapolate(unknowns / rank) / unknowns);

    data_.A.apply(u_, misfit_);
    aypx(-1, data_.y, misfit_);
    misfit_norm_ = norm(misfit_);
    const double residual = std::max(misfit_norm_ / y_norm_, 1e-16);
    return {residual > tolerance_ ? residual : data_.misfit(estimate())};
  }

  Listing listing() override {
    return [this](State& state) {
      state.keep(u_, r_, misfit_, misfit_norm_);
      serialize_moment<Denoiser>(state, threshold_);
    };
  }

  Vector estimate() override {
    const Denoiser denoiser(threshold_);
    Vector x = r_.clone();
    for (Entry& entry : as_entries<Entry>(x.local())) entry = denoiser.shrink(entry);
    return x;
  }

  Index patience() const override { return message_passing_patience; }

 private:
  using Entry = typename Denoiser::Entry;
  using Moment = typename Denoiser::Moment;

  /// Forms r, and returns the sum of the Jacobians of its shrinkage.
  Moment extrapolate(double gain) {
    Entry* r = entries_of<Denoiser>(correction_);
    const Entry* u = entries_of<Denoiser>(u_);
    const Denoiser denoiser(threshold_);
    const Index count = u_.space().local.count;
    Moment jacobian = Denoiser::make_scalar(0);
#pragma omp simd reduction(+ : jacobian)
    for (Index j = 0; j < count; ++j) {
      const Entry noisy = u[j] + gain * r[j];
      jacobian += denoiser.compute_jacobian(noisy);
      r[j] = noisy;
    }
    std::swap(r_, correction_);
    u_.space().group.sum(Denoiser::get_reals(jacobian));
    return jacobian;
  }

  void denoise(const Moment& mean_jacobian) {
    Entry* u = entries_of<Denoiser>(u_);
    const Entry* r = entries_of<Denoiser>(r_);
    const Denoiser denoiser(threshold_);
    // With no threshold, or nothing below it, there is no divergence-free part to keep.
    const Moment d =
        Denoiser::compute_trace(threshold_) > 0 && Denoiser::is_contraction(mean_jacobian)
            ? mean_jacobian
            : Denoiser::make_scalar(0);
    const Moment gain = Denoiser::invert(Denoiser::make_scalar(1) - d);
    const Index count = u_.space().local.count;
#pragma omp simd
    for (Index j = 0; j < count; ++j) u[j] = gain * (denoiser.shrink(r[j]) - d * r[j]);
  }

  Observation data_;
  double alpha_;
  double tolerance_;
  GramSolver gram_;
  double y_norm_ = norm(data_.y);
  double misfit_norm_ = y_norm_;
  Moment threshold_ = Denoiser::make_scalar(0);
  Vector u_{data_.A.domain()};
  Vector r_{data_.A.domain()};
  Vector correction_{data_.A.domain()};
  Vector misfit_ = data_.y.clone();
  std::optional<Vector> multiplier_ =
      gram_.is_identity() ? std::nullopt : std::optional(Vector(data_.A.range()));
};

class Vamp : public MessagePassing {
 public:
  using MessagePassing::MessagePassing;

  Demand demand() const override {
    const double steps = std::min(typical_iterations, static_cast<double>(rule().max_iterations));
    return {.bytes = size().vectors(5, 6),
            .cost = steps *
                    (2 * size().A.product_cost + size().gram_cost() + 0.3 * size().vectors(1, 0))};
  }

  std::unique_ptr<Iteration> start(const Observation& observation) const override {
    return start_with_denoiser<VampIteration>(observation, alpha(), size().A.orthonormal_rows,
                                              rule().tolerance);
  }
};

}  // namespace

Component<Solver> vamp_solver() {
  return {{"vamp", "Orthogonal AMP with soft thresholding; made for any singular values.",
           MessagePassing::keys()},
          construct<Vamp>};
}

}  // namespace phaseline
