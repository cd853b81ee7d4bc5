#include <gtest/gtest.h>

#include <Eigen/LU>
#include "geometry/level_set.hpp"
#include "networks/flow.hpp"
#include "networks/generator.hpp"

namespace phaseline {
namespace {

/// With parameters far from those of the identity.
Network<double> scrambled(const Architecture& architecture, double size) {
  return {architecture,
          size * normal_batch(architecture.parameters(), {0, 1}, Stream(1)).cast<double>()};
}

struct FlowCase {
  std::vector<Index> sides;
  double margin;
};

class EveryFlow : public testing::TestWithParam<FlowCase> {
 protected:
  /// Some entries lie beyond the logit, where it goes on as a line.
  Batch<double> signals(Index count) const {
    return 0.5 + 0.4 * normal_batch(flow_.size(), {0, count}, Stream(2)).cast<double>().array();
  }

  std::pair<Batch<double>, Eigen::ArrayXd> latents(const Batch<double>& x) const {
    Tape tape;
    Flow<double>::Volume volume;
    const Batch<double> z = flow_.to_latent(tape, tape.variable(x), volume).value;
    return {z, volume.value};
  }

  static double slope(double& entry, const std::function<double()>& value) {
    const double held = entry;
    entry = held + 1e-6;
    const double above = value();
    entry = held - 1e-6;
    const double below = value();
    entry = held;
    return (above - below) / 2e-6;
  }

  Network<double> network_ =
      scrambled(realnvp_architecture(GetParam().sides, 6, 3, Activation::tanh), 0.15);
  Flow<double> flow_{network_, GetParam().margin};
};

TEST_P(EveryFlow, InvertsToRounding) {
  const Batch<double> x = signals(3);
  const auto [z, forward] = latents(x);
  Tape tape;
  Flow<double>::Volume back;
  EXPECT_GT((z - x).norm(), 1);
  EXPECT_LT((flow_.from_latent(tape, tape.variable(z), back).value - x).norm(), 1e-12);
  EXPECT_LT((back.value - forward).abs().maxCoeff(), 1e-11);
}

TEST_P(EveryFlow, HasTheLogDeterminantOfItsNumericalJacobian) {
  const Batch<double> x = signals(1);
  const Batch<double> around = x.replicate(1, x.rows());
  const Batch<double> shifts = 1e-6 * Batch<double>::Identity(x.rows(), x.rows());
  const Batch<double> jacobian =
      (latents(around + shifts).first - latents(around - shifts).first) / 2e-6;
  EXPECT_NEAR(latents(x).second[0], std::log(std::abs(jacobian.determinant())), 1e-6);
}

TEST_P(EveryFlow, HasGradientsThatMatchFiniteDifferences) {
  Batch<double> x = signals(2);
  std::vector<double> of_parameters(network_.parameters.size());
  Tape tape;
  Flow<double>::Volume volume{{}, -1};
  auto& input = tape.variable(x);
  auto& z = flow_.to_latent(tape, input, volume, of_parameters.data());
  tape.backward(z, z.value);
  const auto energy = [&] { return flow_.energy(x).sum(); };
  const auto expect = [](double computed, double numerical) {
    EXPECT_NEAR(computed, numerical, 1e-5 * (1 + std::abs(numerical)));
  };
  for (Index i = 0; i < x.size(); ++i) expect((*input.gradient)(i), slope(x(i), energy));
  for (Index i = 0; i < network_.parameters.size(); i += 7)
    expect(of_parameters[i], slope(network_.parameters[i], energy));

  Batch<double> latent = z.value;
  Batch<double> gradient;
  const auto backwards = [&] {
    Tape inverse;
    Flow<double>::Volume own{{}, 0.7};
    auto& start = inverse.variable(latent);
    auto& image = flow_.from_latent(inverse, start, own);
    inverse.backward(image, image.value);
    gradient = *start.gradient;
    return image.value.squaredNorm() / 2 + 0.7 * own.value.sum();
  };
  backwards();
  const Batch<double> computed = gradient;
  for (Index i = 0; i < latent.size(); ++i) expect(computed(i), slope(latent(i), backwards));
}

INSTANTIATE_TEST_SUITE_P(Flows, EveryFlow,
                         testing::Values(FlowCase{{5}, 0}, FlowCase{{3, 2}, 0.05},
                                         FlowCase{{4, 6}, 0.05}, FlowCase{{8, 4}, 0.1}));

TEST(Flow, HasADensityThatIntegratesToOneInThePlane) {
  const Network<double> network = scrambled(realnvp_architecture({2}, 4, 8, Activation::tanh), 0.2);
  for (const auto& [margin, reach] : {std::pair(0.0, 20.0), std::pair(0.05, 1.0)}) {
    constexpr Index side = 500;
    const Eigen::RowVectorXd line = Eigen::RowVectorXd::LinSpaced(side, 0.5 - reach, 0.5 + reach);
    Batch<double> grid(2, side * side);
    grid << line.replicate(1, side), line.replicate(side, 1).reshaped().transpose();
    EXPECT_NEAR(
        (-Flow<double>(network, margin).energy(grid)).exp().sum() * std::pow(line[1] - line[0], 2),
        1, 1e-3)
        << margin;
  }
}

TEST(LevelSet, AscentNearlyReachesTheWidthOfAnEllipsoid) {
  constexpr Index N = 30;
  Architecture architecture;
  architecture.add_layer(N, N, Activation::linear);
  Network<float> network{architecture, Eigen::VectorXf::Ones(architecture.parameters())};
  const Eigen::VectorXf axes = Eigen::VectorXf::LinSpaced(N, 0.2, 3);
  architecture.layers()[0].transposed_weights(network.parameters.data()) =
      axes.cwiseInverse().asDiagonal();
  const Flow<float> flow(network, 0);
  constexpr double radius = 6;
  const double level = -flow.energy(-axes)[0] - radius * radius / 2;
  const double exact =
      2 * radius * (axes.asDiagonal() * normal_batch(N, {0, 5}, Stream(1))).colwise().norm().mean();
  EXPECT_NEAR(ellipsoid_width(flow, level, 5, Stream(1)), exact, 1e-4 * exact);
  const double found = width_by_ascent(flow, level, 5, 200, Stream(1));
  EXPECT_LE(found, exact * (1 + 1e-5));
  EXPECT_GT(found, 0.99 * exact);
}

}  // namespace
}  // namespace phaseline
