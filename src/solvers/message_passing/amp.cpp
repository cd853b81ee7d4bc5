// Approximate message passing (Donoho, Maleki and Montanari, 2009), for unit columns:
//   x <- shrink(x + A'z, alpha |z| / sqrt(m)),   z <- y - A x + z (divergence of shrink) / m.
#include <array>

#include "solvers/message_passing/message_passing.hpp"

namespace phaseline {
namespace {

template <class Denoiser>
class AmpIteration : public Iteration {
 public:
  AmpIteration(const Observation& observation, double alpha, double column_energy)
      : data_(observation), alpha_(alpha), column_energy_(column_energy) {}

  Progress step() override {
    if (y_norm_ == 0) return {0};
    const double rows = count_samples<Denoiser>(z_.space());
    data_.A.adjoint(z_, correlation_);
    const Moment jacobian = denoise(Denoiser(alpha_ * z_norm_ / std::sqrt(rows * column_energy_)));
    data_.A.apply(x_, image_);
    return {std::max(update_residual(jacobian / rows) / y_norm_, 1e-16)};
  }

  Listing listing() override {
    return [this](State& state) {
      state.keep(x_, z_);
      serialize_moment<Denoiser>(state, z_norm_);
    };
  }

  Vector estimate() override { return x_.clone(); }
  Index patience() const override { return message_passing_patience; }

 private:
  using Entry = typename Denoiser::Entry;
  using Sample = typename Denoiser::Sample;
  using Moment = typename Denoiser::Moment;

  /// Returns the sum of the Jacobians.
  // NOLINTNEXTLINE(performance-unnecessary-value-param): a copy cannot alias the vectors.
  Moment denoise(const Denoiser denoiser) {
    Entry* x = entries_of<Denoiser>(x_);
    const Entry* correlation = entries_of<Denoiser>(correlation_);
    const double step = 1 / column_energy_;
    const Index count = x_.space().local.count;
    Moment jacobian = Denoiser::make_scalar(0);
#pragma omp simd reduction(+ : jacobian)
    for (Index j = 0; j < count; ++j) {
      const Entry noisy = x[j] + step * correlation[j];
      jacobian += denoiser.compute_jacobian(noisy);
      x[j] = denoiser.shrink(noisy);
    }
    x_.space().group.sum(Denoiser::get_reals(jacobian));
    return jacobian;
  }

  /// Returns |y - A x|.
  // NOLINTNEXTLINE(performance-unnecessary-value-param): a copy cannot alias the vectors.
  double update_residual(const Moment onsager) {
    const std::span z = as_entries<Sample>(z_.local());
    const std::span y = as_entries<Sample>(data_.y.local());
    const std::span image = as_entries<Sample>(image_.local());
    Moment misfit = Denoiser::make_scalar(0);
    Moment squares = misfit;
#pragma omp simd reduction(+ : misfit, squares)
    for (std::size_t i = 0; i < z.size(); ++i) {
      const Sample residual = y[i] - image[i];
      z[i] = residual + onsager * z[i];
      misfit += Denoiser::multiply_outer(residual, residual);
      squares += Denoiser::multiply_outer(z[i], z[i]);
    }
    std::array<Moment, 2> sums{misfit, squares};
    z_.space().group.sum(as_entries<double>(std::span<Moment>(sums)));
    z_norm_ = Denoiser::compute_square_root(sums[1]);
    return std::sqrt(Denoiser::compute_trace(sums[0]));
  }

  Observation data_;
  double alpha_;
  double column_energy_;
  double y_norm_ = norm(data_.y);
  /// The square root of the sum of z_i z_i'.
  Moment z_norm_ = Denoiser::compute_square_root(sum_outer_products<Denoiser>(data_.y, data_.y));
  Vector x_{data_.A.domain()};
  Vector correlation_{data_.A.domain()};
  Vector z_ = data_.y.clone();
  Vector image_{data_.A.range()};
};

class Amp : public MessagePassing {
 public:
  using MessagePassing::MessagePassing;

  std::optional<Coefficients> l1_limit() const override {
    return size().A.independent_entries ? MessagePassing::l1_limit() : std::nullopt;
  }

  std::vector<double> predicted_errors(const std::vector<Atom>& signal) const override {
    if (!size().A.independent_entries) return {};
    return amp_state_evolution(signal, size().m / size().N, alpha(), coefficients(),
                               rule().get_iteration_limit(), rule().tolerance);
  }

  Demand demand() const override {
    const double steps = std::min(typical_iterations, static_cast<double>(rule().max_iterations));
    return {.bytes = size().vectors(3, 2),
            .cost = steps * (2 * size().A.product_cost + 0.2 * size().vectors(1, 0))};
  }

  std::unique_ptr<Iteration> start(const Observation& observation) const override {
    return start_with_denoiser<AmpIteration>(observation, alpha(), size().A.column_energy);
  }
};

}  // namespace

Component<Solver> amp_solver() {
  return {
      {"amp", "Approximate message passing with soft thresholding; made for independent entries.",
       MessagePassing::keys()},
      construct<Amp>};
}

}  // namespace phaseline
