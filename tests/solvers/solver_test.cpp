#include "solvers/solver.hpp"

#include <set>
#include "problems/problem.hpp"
#include "solvers/l1/shrinkage.hpp"
#include "support/fixtures.hpp"

namespace phaseline {
namespace {

struct Outcome {
  Status status;
  Index iterations;
  double error;
  double misfit;
  bool promises_exact_fit;
};

/// Those that solve sparse linear problems to a tolerance. The others are tested end to end.
std::vector<std::string> built_in_solvers() {
  std::vector<std::string> names = names_in(solvers().family());
  std::erase_if(names, [](const std::string& name) {
    static const std::set<std::string> others{"network",
                                              "external",
                                              "firenet",
                                              "sparta",
                                              "copram",
                                              "thresholded_wirtinger_flow",
                                              "sparse_phaselift",
                                              "binary_iht",
                                              "wavelet_shrinkage",
                                              "latent_descent",
                                              "deep_phase_retrieval",
                                              "gauss_newton",
                                              "latent_adam",
                                              "flow_map",
                                              "wiener"};
    return others.contains(name);
  });
  // These only denoise.
  for (const char* name : {"csdl", "patch_sdl", "zero", "unchanged"}) std::erase(names, name);
  return names;
}

bool takes(const std::string& solver, const std::string& key) {
  const std::vector<Key>& keys =
      std::ranges::find(solvers().family().declarations, solver, &Declaration::name)->keys;
  return std::ranges::count(keys, key, &Key::name) > 0;
}

/// A solver, with lines of input for its method and the problem.
class EverySolver : public testing::TestWithParam<std::tuple<std::string, std::string>> {
 protected:
  static const std::string& name() { return std::get<0>(GetParam()); }
  /// The LASSO shrinks its answer by about lambda.
  static double bias() {
    return takes(name(), "lambda") && !std::get<1>(GetParam()).starts_with("solver.program") ? 0.1
                                                                                             : 0;
  }

  static Outcome run(Index k, const std::string& lines = "") {
    const Communicator group = Communicator::world();
    const Settings settings =
        settings_of(200, 100, k,
                    fmt::format("signal.amplitude = gaussian\nsolver.name = {}\n{}\n{}", name(),
                                std::get<1>(GetParam()), lines))
            .with("ranks_per_trial", Index{group.size()});
    Problem problem(settings);
    const Instance& instance = problem.draw(group, {1});
    const Vector support = support_of(instance.truth);
    const auto solver = solvers().make(settings);
    const Solution solution =
        solve(*solver, {instance.A, instance.y, solver->is_oracle() ? &support : nullptr});
    return {solution.status, solution.iterations, instance.error(solution.estimate),
            instance.observation().misfit(solution.estimate),
            solver->objective().find("subject to A x = y") != std::string::npos ||
                solver->l1_limit().has_value()};
  }
};

/// These take many iterations, so they run on one rank only.
class EverySolverAtItsLimits : public EverySolver {};

TEST_P(EverySolver, RecoversAnEasySignalAtAnyScale) {
  const Outcome unit = run(10);
  EXPECT_EQ(unit.status, Status::ok);
  EXPECT_LT(unit.error, 1e-5 + bias());
  for (const std::string scale : {"1e-8", "1e8"}) {
    if (Communicator::world().size() > 1) break;
    const Outcome scaled = run(10, "signal.scale = " + scale);
    EXPECT_EQ(scaled.iterations, unit.iterations);
    EXPECT_NEAR(scaled.error, unit.error, 1e-10);
  }
}

TEST_P(EverySolverAtItsLimits, MeetsTheConstraintWheneverItConverges) {
  for (const Index k : {10, 38, 75}) {
    const Outcome outcome = run(k, "solver.tolerance = 1e-7\nsolver.max_iterations = 1000");
    if (!outcome.promises_exact_fit) return;
    EXPECT_TRUE(outcome.status != Status::ok || outcome.misfit <= 1e-7) << k;
  }
}

TEST_P(EverySolverAtItsLimits, StallsOnAToleranceThatCannotBeReached) {
  const Outcome outcome = run(10, "solver.tolerance = 1e-20");
  // OMP is finished after k steps, whatever the tolerance.
  EXPECT_EQ(outcome.status, name() == "omp" ? Status::ok : Status::stalled);
  EXPECT_LT(outcome.error, 1e-10 + bias());
}

TEST_P(EverySolver, ReportsItsIterationLimit) {
  const Outcome outcome = run(10, "solver.max_iterations = 1");
  EXPECT_EQ(outcome.status, Status::iteration_limit);
  EXPECT_EQ(outcome.iterations, 1);
}

TEST_P(EverySolver, ReturnsZeroForZeroData) {
  const Outcome outcome = run(0);
  EXPECT_EQ(outcome.status, Status::ok);
  EXPECT_EQ(outcome.error, 0);
}

std::vector<EverySolver::ParamType> variants() {
  std::vector<EverySolver::ParamType> all{
      {"basis_pursuit", "solver.method = first_order"},
      {"basis_pursuit",
       "solver.method = first_order\nsignal.nonnegative = true\noperator.name = dct"},
      {"chambolle_pock", "solver.program = basis_pursuit"},
      {"admm", "solver.program = basis_pursuit\noperator.name = dct"}};
  for (const std::string& name : built_in_solvers()) {
    for (const char* lines :
         {"", "signal.complex = true\noperator.name = fourier", "operator.name = dct"})
      all.emplace_back(name, lines);
    if (takes(name, "nonnegative")) all.emplace_back(name, "signal.nonnegative = true");
  }
  return all;
}

INSTANTIATE_TEST_SUITE_P(Group, EverySolver, testing::ValuesIn(variants()));
INSTANTIATE_TEST_SUITE_P(Alone, EverySolverAtItsLimits, testing::ValuesIn(variants()));

TEST(Shrinkage, KeepsThePhaseAndSurvivesZero) {
  EXPECT_EQ(ComplexL1::shrink(0, 1), Complex(0));
  EXPECT_EQ(ComplexL1::shrink(0, 0), Complex(0));
  EXPECT_LT(std::abs(ComplexL1::shrink({3, 4}, 1) - Complex(2.4, 3.2)), 1e-15);
}

TEST(Shrinkage, DerivativesMatchFiniteDifferences) {
  const Complex w(0.9, -1.3);
  const auto slope = [&](Complex e) {
    return inner(e, ComplexL1::shrink(w + 1e-6 * e, 1) - ComplexL1::shrink(w - 1e-6 * e, 1)) / 2e-6;
  };
  EXPECT_NEAR(ComplexL1::stiffness(w, 1, {0.3, 2}), slope({0.3, 2}), 1e-8);
  EXPECT_NEAR(ComplexL1::divergence(w, 1), slope(1) + slope({0, 1}), 1e-8);
}

TEST(Vamp, EndsFiniteOrDivergedOnABadlyConditionedMatrix) {
  const Settings settings =
      settings_of(60, 30, 3, "solver.name = vamp\noperator.correlation = 0.99999999999");
  Problem problem(settings);
  const Instance& instance = problem.draw(Communicator::self(), {1});
  const Solution solution = solve(*solvers().make(settings), instance.observation());
  EXPECT_TRUE(solution.status == Status::diverged || std::isfinite(norm(solution.estimate)));
}

}  // namespace
}  // namespace phaseline
