#include <gtest/gtest.h>

#include "networks/generator.hpp"
#include "problems/likelihood.hpp"
#include "problems/problem.hpp"
#include "support/fixtures.hpp"

namespace phaseline {
namespace {

Settings with_noise(const std::string& lines) {
  return settings_of(
      40, 30, 2,
      "signal.name = generator\nsolver.name = flow_map\nnoise.sigma = 0.3\nnoise.name = " + lines);
}

class EveryLikelihood : public testing::TestWithParam<std::string> {};

TEST_P(EveryLikelihood, HasTheGradientOfItsScore) {
  const auto likelihood = assumed_noise(with_noise(GetParam()), Field::real);
  Batch<double> at = normal_batch(30, {0, 1}, Stream(1)).cast<double>();
  at(0) = -20;
  Batch<double> gradient = at;
  likelihood->score(gradient);
  Batch<double> above = at.replicate(1, 30) + 1e-5 * Batch<double>::Identity(30, 30);
  Batch<double> below = at.replicate(1, 30) - 1e-5 * Batch<double>::Identity(30, 30);
  EXPECT_LT(
      ((likelihood->score(above) - likelihood->score(below)).matrix() / 2e-5 - gradient).norm(),
      1e-7 * gradient.norm());
}

/// Stein's identity: e times the gradient of -log p has the mean I, only if e is drawn from p.
TEST_P(EveryLikelihood, IsTheDensityOfWhatTheNoiseDraws) {
  const Settings settings = with_noise(GetParam());
  const auto likelihood = assumed_noise(settings, Field::real);
  if (likelihood->takes_margins()) return;
  constexpr Index count = 40'000;
  Batch<double> draws = Batch<double>::Zero(30, count);
  noises().make(settings)->add_to(flat(draws), Space::even(Communicator::self(), 30), {0, count},
                                  Stream(1));
  Batch<double> gradients = draws;
  likelihood->score(gradients);
  const Batch<double> stein = draws * gradients.transpose() / count;
  EXPECT_LT((stein.diagonal().array() - 1).abs().maxCoeff(), 0.05);
  EXPECT_NEAR(stein.diagonal(1).mean(), 0, 0.01);
}

INSTANTIATE_TEST_SUITE_P(Noises, EveryLikelihood,
                         testing::Values("gaussian", "rows", "correlated\nnoise.correlation = 0.7",
                                         "student_t\nnoise.dof = 5", "student_t\nnoise.dof = 2",
                                         "gaussian\nlink.name = sign\nlink.after_noise = true"));

}  // namespace
}  // namespace phaseline
