// Phaseline with one more solver: the linearized Bregman iteration, which solves
//   min lambda |x|_1 + |x|^2 / 2  subject to  A x = y,
// by  v <- v + t A'(y - A x),  x <- shrink(v, lambda).
#include <algorithm>

#include "core/extension.hpp"
#include "program.hpp"
#include "solvers/in_wavelets.hpp"
#include "solvers/solver.hpp"

namespace {

using namespace phaseline;

class BregmanIteration : public Iteration {
 public:
  BregmanIteration(const Observation& observation, double threshold)
      : data_(observation), threshold_(threshold) {}

  Progress step() override {
    if (y_norm_ == 0) return {0};
    data_.A.adjoint(residual_, direction_);
    const double length = dot(direction_, direction_);
    if (length == 0) return {.residual = norm(residual_) / y_norm_, .exhausted = true};
    axpy(dot(residual_, residual_) / length, direction_, v_);
    // Each rank of a group holds its own part of a vector.
    std::ranges::transform(v_.local(), x_.local().begin(), [&](double entry) {
      return entry - std::clamp(entry, -threshold_, threshold_);
    });
    data_.A.apply(x_, residual_);
    aypx(-1, data_.y, residual_);
    return {norm(residual_) / y_norm_};
  }

  Vector estimate() override { return x_.clone(); }

 private:
  Observation data_;
  double threshold_;
  double y_norm_ = norm(data_.y);
  Vector x_{data_.A.domain()};
  Vector v_{data_.A.domain()};
  Vector direction_{data_.A.domain()};
  Vector residual_ = data_.y.clone();
};

class Bregman : public Solver {
 public:
  explicit Bregman(const Settings& settings)
      : Solver(settings), threshold_(settings.real("solver.shrinkage")) {
    if (size().field == Field::complex)
      throw SettingError("solver.name", "bregman needs a real signal");
  }

  std::string objective() const override {
    return fmt::format("min {} |x|_1 + |x|^2 / 2 with A x = y", threshold_);
  }

  /// The memory and the rough time of a trial, for planning and scheduling.
  Demand demand() const override {
    return {.bytes = size().vectors(3, 1), .cost = 1000 * size().A.product_cost};
  }

  std::unique_ptr<Iteration> start(const Observation& observation) const override {
    return std::make_unique<BregmanIteration>(observation, threshold_);
  }

 private:
  double threshold_;
};

Component<Solver> bregman_solver() {
  const Key shrinkage = Key::real("shrinkage", "5", {0, 1e9}, "The weight of the l1 norm.");
  return {{"bregman", "The linearized Bregman iteration.",
           StoppingRule::add_keys({shrinkage}, "1e-8", "5000", "|A x - y| / |y|")},
          construct<Bregman>};
}

}  // namespace

int main(int argc, char** argv) {
  add_component(in_wavelets(bregman_solver()));
  return run_program(argc, argv);
}
