#include <gtest/gtest.h>

#include "networks/generator.hpp"

namespace phaseline {
namespace {

Network<double> with_normal_parameters(const Architecture& architecture) {
  return {architecture,
          0.3 * normal_batch(architecture.parameters(), {0, 1}, Stream(1)).cast<double>()};
}

TEST(Convolution, EqualsTheSumOverItsWindow) {
  Architecture architecture;
  architecture.add_layer(18, 19, Activation::linear, {Wiring::Kind::gathering, 3, 4, 5});
  const Network<double> f = with_normal_parameters(architecture);
  const Layer& layer = architecture.layers()[0];
  const Batch<double> x = normal_batch(40, {0, 1}, Stream(2)).cast<double>();
  const Batch<double> y = f(x);
  for (Index pixel = 0; pixel < 20; ++pixel) {
    Eigen::VectorXd expected = layer.bias(f.parameters.data());
    for (Index tap = 0; tap < 9; ++tap) {
      const Index row = pixel / 5 + tap / 3 - 1;
      const Index column = pixel % 5 + tap % 3 - 1;
      if (row < 0 || row >= 4 || column < 0 || column >= 5) continue;
      expected += layer.transposed_weights(f.parameters.data()).middleRows(2 * tap, 2).transpose() *
                  x.middleRows(2 * (5 * row + column), 2);
    }
    EXPECT_LT((y.middleRows(19 * pixel, 19) - expected).norm(), 1e-13);
  }
}

TEST(Wirings, HaveGradientsThatMatchFiniteDifferences) {
  Architecture architecture;
  architecture.add_layer(24, 24, Activation::linear, {Wiring::Kind::shrinking, 3});
  architecture.add_layer(18, 5, Activation::tanh, {Wiring::Kind::gathering, 3, 3, 4});
  architecture.add_layer(5, 25, Activation::linear, {Wiring::Kind::spreading, 5, 3, 4});
  Network<double> f = with_normal_parameters(architecture);
  const Batch<double> x = normal_batch(24, {0, 3}, Stream(2)).cast<double>();
  const Batch<double> target = Batch<double>::Ones(12, 3);
  std::vector<double> slopes(f.parameters.size());
  Tape tape;
  tape.backward(total_distance(tape, f(tape, tape.variable(x), slopes.data()), target, true), 1);
  for (Index i = 0; i < f.parameters.size(); ++i) {
    const auto loss_at = [&](double shift) {
      Network<double> moved = f;
      moved.parameters[i] += shift;
      return (moved(x) - target).squaredNorm();
    };
    EXPECT_NEAR(slopes[i], (loss_at(1e-6) - loss_at(-1e-6)) / 2e-6,
                1e-5 * (1 + std::abs(slopes[i])));
  }
}

TEST(GroupGenerator, AgreesWithItsNetworkOnTheTape) {
  Architecture architecture;
  architecture.add_stack(7, {70, 131}, 203, Activation::relu, Activation::sigmoid);
  const Network<double> f = with_normal_parameters(architecture);
  const Space space = Space::even(Communicator::world(), 203);
  const Generator generator({architecture, f.parameters.cast<float>()}, space);
  Generator::Jacobians latest;
  for (const Index count : {1, 13, 1}) {
    const Batch<float> z =
        normal_batch(7, {count, count}, Stream(static_cast<Index>(latest.size())));
    const Batch<float> seed = normal_batch(203, {0, count}, Stream(3));
    Tape tape;
    auto& input = tape.variable<Batch<double>>(z.cast<double>());
    auto& output = f(tape, input);
    tape.backward(output, seed.cast<double>());
    const auto own = [&](const auto& batch) {
      return batch.middleRows(space.local.first, space.local.count).template cast<float>().eval();
    };
    const auto expect_gradient = [&](Batch<float> share) {
      space.group.sum(flat(share));
      EXPECT_LT((share.cast<double>() - *input.gradient).norm(), 1e-4 * input.gradient->norm());
    };
    const Generator::Pass pass = generator.forward(z);
    EXPECT_LT((pass.back() - own(output.value)).norm(), 1e-4);
    expect_gradient(generator.pull_back(pass, own(seed)));
    if (count == 1) expect_gradient(generator.jacobian(pass, latest).transpose() * own(seed));
  }
}

}  // namespace
}  // namespace phaseline
