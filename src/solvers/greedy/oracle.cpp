#include "solvers/greedy/greedy_scaling.hpp"
#include "solvers/greedy/support_fit.hpp"

namespace phaseline {
namespace {

class OracleIteration : public Iteration {
 public:
  OracleIteration(const Observation& observation, double column_energy)
      : factors_(observation.A, column_energy),
        fit_(observation, factors_),
        x_(observation.A.domain()),
        support_(largest_entries(*observation.support, x_.space().size)) {}

  Progress step() override {
    const double gradient = fit_.improve(support_, x_, 1e-3);
    return {gradient > 0 ? std::max(gradient, 1e-16) : 0};
  }
  Listing listing() override {
    return [this](State& state) { state.keep(x_); };
  }

  Vector estimate() override {
    Vector x = x_.clone();
    factors_.multiply(x);
    return x;
  }
  Index patience() const override { return 3; }

 private:
  ColumnFactors factors_;
  SupportFit fit_;
  /// The coefficients of the normalized columns.
  Vector x_;
  Support support_;
};

class Oracle : public Solver {
 public:
  explicit Oracle(const Settings& settings) : Solver(settings), scaling_(settings) {}

  std::string objective() const override { return "min |A x - y| on the true support"; }
  bool is_oracle() const override { return true; }
  Demand demand() const override {
    return {.bytes = size().vectors(11, 2) + SupportFit::bytes(size(), size().m),
            .cost = 30 * size().A.product_cost + 2e5};
  }

  std::unique_ptr<Iteration> start(const Observation& observation) const override {
    return scaling_.start(*this, size().A, observation, [this](const Observation& data) {
      return std::make_unique<OracleIteration>(data, size().A.column_energy);
    });
  }

 private:
  GreedyScaling scaling_;
};

}  // namespace

Component<Solver> oracle_solver() {
  return {{"oracle",
           "Least squares on the true support, or on the k largest entries: a baseline, and the "
           "one solver that is told it.",
           StoppingRule::add_keys({}, "1e-10", "100", "the relative gradient")},
          construct<Oracle>};
}

}  // namespace phaseline
