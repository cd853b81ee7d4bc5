#include <gtest/gtest.h>

#include "experiments/attack.hpp"
#include "problems/problem.hpp"
#include "support/fixtures.hpp"

namespace phaseline {
namespace {

/// Twenty steps of a solver, with lines of input for it and for the problem.
class EveryDifferentiableSolver
    : public testing::TestWithParam<std::tuple<std::string, std::string>> {
 protected:
  static Settings settings() {
    const auto& [solver, problem] = GetParam();
    const std::string limit = solver.starts_with("firenet")
                                  ? ""
                                  : "solver.max_iterations = 20\nsolver.tolerance = 1e-20\n";
    return study_of(fmt::format("experiment = recovery\nproblem.m = 50\nproblem.k = 9\nnoise.name "
                                "= gaussian\nnoise.snr = 20\n{}solver.name = {}\n{}",
                                limit, solver, problem))
        .points.front()
        .settings.with("ranks_per_trial", Index{Communicator::world().size()});
  }
};

TEST_P(EveryDifferentiableSolver, MatchesFiniteDifferencesWithAnySegments) {
  Problem problem(settings());
  const Instance& instance = problem.draw(Communicator::world(), {1});
  const auto solver = solvers().make(settings());
  Attack whole(*solver, instance.observation(), 1e9);
  ASSERT_TRUE(whole.has_gradient());
  ASSERT_EQ(whole.clean().iterations, 20);
  const Vector r = whole.random_perturbation(0.1 * norm(instance.truth), Stream(2));
  Attack::Probe probe = whole.probe(r.clone(), true);
  const Vector gradient = whole.gradient(probe);

  const Vector direction = whole.random_perturbation(1, Stream(3));
  const auto objective = [&](double shift) {
    Vector moved = r.clone();
    axpy(shift, direction, moved);
    return std::pow(whole.probe(std::move(moved)).size, 2) / 2;
  };
  constexpr double shift = 1e-6;
  EXPECT_GT(norm(gradient), 0);
  EXPECT_NEAR(dot(gradient, direction), (objective(shift) - objective(-shift)) / (2 * shift),
              1e-6 * norm(gradient));

  Attack in_segments(*solver, instance.observation(), 3e3);
  Attack::Probe again = in_segments.probe(r.clone(), true);
  EXPECT_EQ(distance(in_segments.gradient(again), gradient), 0);
}

INSTANTIATE_TEST_SUITE_P(
    Group, EveryDifferentiableSolver,
    testing::Combine(
        testing::Values(
            "fista", "ista\nsolver.backtracking = false",
            "fista\nsolver.continuation = true\nsolver.lambda_ratio = 1e-3",
            "fista\nsolver.program = constrained_lasso\nsolver.radius = 5\nsolver.level_weights = "
            "true",
            "chambolle_pock", "chambolle_pock\nsolver.program = bpdn",
            "chambolle_pock\nsolver.program = square_root_lasso\nsolver.restart = false",
            "firenet\nsolver.restarts = 4\nsolver.lambda = 0.05",
            "firenet\nsolver.restarts = 0\nsolver.inner = 20\nsolver.lambda = 0.05"),
        testing::Values("problem.N = 120",
                        "problem.N = 120\nsignal.nonnegative = true\noperator.name = dct",
                        "problem.shape = 16x8\nproblem.wavelet = db2\nsignal.complex = "
                        "true\noperator.name = fourier")));

}  // namespace
}  // namespace phaseline
