// Iteratively reweighted least squares (Chartrand and Yin, 2008): x = Q A' (A Q A')^-1 y, with
// Q = (|x|^2 + smoothing^2)^(1 - p/2). The smoothing falls whenever x has settled.
#include "operators/gram_solver.hpp"
#include "operators/scaled_columns.hpp"
#include "solvers/convex/active_set_fallback.hpp"
#include "solvers/l1/orthonormal_rows.hpp"

namespace phaseline {
namespace {

class IrlsIteration : public Iteration {
 public:
  IrlsIteration(const Observation& observation, double p) : data_(observation), p_(p) {
    std::ranges::fill(weighted_.factors().local(), 1);
  }

  Progress step() override {
    if (y_norm_ == 0) return {0};
    set_zero(w_);
    if (const double reduction = std::max(1e-3 * smoothing_, 1e-15);
        !gram_.solve(y_, w_, reduction) && norm(x_) == 0) {
      // No x gives this y, so it goes on with the nearest that one does give.
      data_.A.adjoint(data_.y, previous_);
      GramSolver::of_columns(data_.A).solve(previous_, x_, 1e-14);
      data_.A.apply(x_, y_);
      set_zero(w_);
      gram_.solve(y_, w_, reduction);
    }
    std::swap(x_, previous_);
    weighted_.adjoint(w_, x_);
    const std::span roots = weighted_.factors().local();
    for (std::size_t i = 0; i < roots.size(); ++i) x_.local()[i] *= roots[i];

    const double size = norm(x_);
    const double change = distance(x_, previous_) / size;
    if (change < 0.03 * smoothing_) smoothing_ = std::max(smoothing_ / std::sqrt(10), 1e-14);
    with_entry_type(x_.space().field, [&]<class Entry>(Entry) {
      const auto count = static_cast<double>(data_.y.space().size);
      for (double* root = roots.data(); const Entry entry : as_entries<Entry>(x_.local())) {
        const double share = std::norm(entry / size) + smoothing_ * smoothing_ / count;
        root = std::fill_n(root, reals_per_entry(x_.space().field), std::pow(share, 0.5 - p_ / 4));
      }
    });
    return {std::max({change, smoothing_, data_.misfit(x_)})};
  }

  Listing listing() override {
    return [this](State& state) {
      state.keep(smoothing_, weighted_.factors(), x_, previous_, y_, w_);
    };
  }

  Vector estimate() override { return x_.clone(); }
  Index patience() const override { return 200; }

 private:
  Observation data_;
  double p_;
  double y_norm_ = norm(data_.y);
  /// Relative to |x| / sqrt(m).
  double smoothing_ = 3;
  ScaledColumns weighted_{data_.A};
  GramSolver gram_ = GramSolver::of_rows(weighted_, false);
  Vector x_{data_.A.domain()};
  Vector previous_{data_.A.domain()};
  Vector y_ = data_.y.clone();
  Vector w_{data_.A.range()};
};

class Irls : public Solver {
 public:
  explicit Irls(const Settings& settings) : Solver(settings), p_(settings.real("solver.p")) {}

  std::string objective() const override {
    return fmt::format("min sum |x_i|^{} subject to A x = y, locally", p_);
  }

  Demand demand() const override {
    return fallback_.add_demand(
        {.bytes = size().vectors(6, 6),
         .bytes_each = get_orthonormalization_bytes(size()),
         .cost = 5000 * (2 * size().A.product_cost + size().vectors(0.3, 0.3) + 3e3)});
  }

  std::unique_ptr<Iteration> start(const Observation& observation) const override {
    const auto method = [&](const Program& program) {
      return start_on_orthonormal_rows(
          {program.data.A, program.data.y}, size(), rule().tolerance,
          [&](const Observation& data) { return std::make_unique<IrlsIteration>(data, p_); });
    };
    Program program = make_basis_pursuit(
        observation, size().field == Field::complex ? Coefficients::complex : Coefficients::real);
    return p_ == 1 ? fallback_.start(std::move(program), method)
                   : fallback_.start_nonconvex(std::move(program), method);
  }

 private:
  double p_;
  ActiveSetFallback fallback_{size(), rule()};
};

}  // namespace

Component<Solver> irls_solver() {
  return {{"irls", "Iteratively reweighted least squares for the least lp norm with A x = y.",
           StoppingRule::add_keys(
               {Key::real("p", "0.5", {0, 1}, "The exponent; only 1 is convex.")}, "1e-6", "1000",
               "the smoothing, the relative step and the relative residual")},
          construct<Irls>};
}

}  // namespace phaseline
