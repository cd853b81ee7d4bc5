#include "solvers/greedy/greedy_solver.hpp"
#include "solvers/greedy/selection.hpp"

namespace phaseline {

// Jacques, Laska, Boufounos and Baraniuk (2013): x = H_k(x + A'(sign y - sign A x)), whose step
// size does not matter from x = 0. Noise makes it cycle, so it keeps the most consistent iterate.

namespace {

class BinaryIteration : public Iteration {
 public:
  BinaryIteration(const Observation& observation, double column_energy, Index k)
      : data_(observation), k_(k), factors_(observation.A, column_energy) {}

  Progress step() override {
    double wrong = 0;
    for (std::size_t i = 0; i < u_.local().size(); ++i) {
      const double bit = data_.y.local()[i];
      const bool agrees = bit * u_.local()[i] > 0;
      u_.local()[i] = agrees ? 0 : std::copysign(1.0, bit);
      wrong += agrees ? 0 : 1;
    }
    wrong = u_.space().group.sum(wrong) / static_cast<double>(u_.space().reals());
    if (wrong <= fewest_) copy(x_, best_);
    fewest_ = std::min(fewest_, wrong);
    data_.A.adjoint(u_, descent_);
    factors_.multiply(descent_);
    axpy(1, descent_, x_);
    keep_only(largest_entries(x_, k_), x_);
    copy(x_, descent_);
    factors_.multiply(descent_);
    data_.A.apply(descent_, u_);
    return {wrong};
  }

  Listing listing() override {
    return [this](State& state) { state.keep(x_, best_, u_, fewest_); };
  }

  Vector estimate() override {
    Vector x = best_.clone();
    factors_.multiply(x);
    if (const double length = norm(x); length > 0) scale(1 / length, x);
    return x;
  }
  Index patience() const override { return 300; }

 private:
  Observation data_;
  Index k_;
  ColumnFactors factors_;
  /// The coefficients of the normalized columns.
  Vector x_{data_.A.domain()};
  Vector best_{data_.A.domain()};
  Vector descent_{data_.A.domain()};
  Vector u_{data_.A.range()};
  double fewest_ = 1;
};

class BinaryIht : public GreedySolver {
 public:
  explicit BinaryIht(const Settings& settings) : GreedySolver(settings) {
    if (settings.text("link.name") != "sign")
      throw SettingError("solver.name", "binary_iht needs link.name = sign");
  }

  std::string objective() const override {
    return "the fewest wrong bits subject to |x|_0 <= solver.k and |x| = 1, greedily";
  }
  Demand demand() const override {
    return {.bytes = size().vectors(6, 1), .cost = 600 * size().A.product_cost};
  }
  std::unique_ptr<Iteration> start(const Observation& observation) const override {
    const auto method = [this](const Observation& data) {
      return std::make_unique<BinaryIteration>(data, size().A.column_energy, k());
    };
    // Row scales change no sign.
    if (!has_distorting_rows(observation.A, size().A)) return method(observation);
    return start_on_equilibrated_rows(observation, size().A, method);
  }
};

}  // namespace

Component<Solver> binary_iht_solver() {
  std::vector<Key> keys = GreedySolver::keys({}, "3000");
  std::ranges::find(keys, "tolerance", &Key::name)->help =
      "Stops once this bounds the share of wrong bits.";
  return {{"binary_iht", "Binary iterative hard thresholding, for the link sign.", keys},
          construct<BinaryIht>};
}

}  // namespace phaseline
