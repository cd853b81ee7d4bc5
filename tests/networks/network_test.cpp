#include <Eigen/SVD>

#include "experiments/learning/regression.hpp"
#include "support/fixtures.hpp"

namespace phaseline {
namespace {

Batch<double> seeded_batch(Index rows, Index columns, Index seed) {
  Batch<double> batch(rows, columns);
  Stream(seed).normal(0, flat(batch));
  return batch;
}

class EveryActivation : public testing::TestWithParam<std::string_view> {
 protected:
  static Network<double> network() {
    Architecture architecture;
    architecture.add_layer(5, 7, activation_named(GetParam()));
    architecture.add_layer(7, 5, activation_named(GetParam()));
    return {architecture, seeded_batch(architecture.parameters(), 1, 1)};
  }
};

/// The network is applied twice, so that gradients must add up.
TEST_P(EveryActivation, GradientsMatchFiniteDifferences) {
  for (const bool squared : {false, true}) {
    Network<double> f = network();
    Batch<double> x = seeded_batch(5, 3, 2);
    const Batch<double> target = seeded_batch(5, 3, 3);
    std::vector<double> slopes(f.parameters.size());
    Tape tape;
    auto& input = tape.variable(x);
    tape.backward(total_distance(tape, f(tape, f(tape, input, slopes.data()), slopes.data()),
                                 target, squared),
                  1);

    const auto slope = [&](double& entry) {
      const auto loss_at = [&, held = entry](double shift) {
        entry = held + shift;
        const double loss = (f(f(x)) - target).colwise().norm().array().pow(squared ? 2 : 1).sum();
        entry = held;
        return loss;
      };
      return (loss_at(1e-6) - loss_at(-1e-6)) / 2e-6;
    };
    for (Index i = 0; i < f.parameters.size(); ++i)
      EXPECT_NEAR(slopes[i], slope(f.parameters[i]), 1e-5 * (1 + std::abs(slopes[i])));
    for (Index i = 0; i < x.size(); ++i)
      EXPECT_NEAR((*input.gradient)(i), slope(x(i)), 1e-5 * (1 + std::abs((*input.gradient)(i))));
  }
}

TEST_P(EveryActivation, NoSampledPairViolatesTheLipschitzBound) {
  const Network<double> f = network();
  const double bound = lipschitz_bound(f);
  EXPECT_LE(bound, product_of_norms(f, WeightNorm::frobenius));
  const Batch<double> u = seeded_batch(5, 2000, 4);
  double largest = 0;
  for (const double spread : {1e-3, 1.0}) {
    const Batch<double> step = spread * seeded_batch(5, 2000, 5);
    largest = std::max(
        largest,
        (f(u + step) - f(u)).colwise().norm().cwiseQuotient(step.colwise().norm()).maxCoeff());
  }
  const double sampled = sampled_lipschitz(f, u);
  EXPECT_LE(largest, sampled * 1.01);
  EXPECT_LE(sampled, bound);
}

INSTANTIATE_TEST_SUITE_P(Networks, EveryActivation, testing::ValuesIn(activation_names));

TEST(Lipschitz, SamplingFindsTheNormOfALinearMap) {
  Architecture architecture;
  architecture.add_layer(4, 6, Activation::linear);
  const Network<double> f = random_network(architecture, Stream(1)).in_double();
  EXPECT_NEAR(sampled_lipschitz(f, seeded_batch(4, 16, 1)), lipschitz_bound(f), 1e-3);
}

TEST(Projection, ClipsSingularValuesAndLeavesTheRest) {
  Architecture architecture;
  architecture.add_layer(4, 9, Activation::relu);
  architecture.add_layer(9, 3, Activation::relu);
  Network<float> f = random_network(architecture, Stream(1));
  const Network<double> before = f.in_double();
  project_weights(f, WeightNorm::spectral, 1.3);
  const Network<double> after = f.in_double();
  for (const Layer& layer : architecture.layers()) {
    const Eigen::JacobiSVD<Eigen::MatrixXd> svd(layer.transposed_weights(before.parameters.data()),
                                                Eigen::ComputeThinU | Eigen::ComputeThinV);
    ASSERT_GT(svd.singularValues()[0], 1.3);
    const Eigen::MatrixXd nearest =
        svd.matrixU() * svd.singularValues().cwiseMin(1.3).asDiagonal() * svd.matrixV().transpose();
    EXPECT_LT((layer.transposed_weights(after.parameters.data()) - nearest).norm(), 1e-5);
  }
}

TEST(Optimizer, FollowsTheTextbookSteps) {
  Architecture architecture;
  architecture.add_layer(1, 1, Activation::linear);
  for (const bool is_adam : {true, false}) {
    Network<float> f{architecture, Eigen::Vector2f(1, 1)};
    Optimizer optimizer{is_adam, 0.9, 0.5};
    Eigen::Array2d expected(1, 1);
    double mean = 0;
    double square = 0;
    for (Index step = 1; const float g : {0.5F, -2.0F, 0.25F}) {
      std::array gradient{g, g};
      optimizer.update(f, gradient, 0.1, step);
      mean = 0.9 * mean + (is_adam ? 0.1 : 1) * g;
      square = 0.999 * square + 0.001 * g * g;
      expected[0] *= 0.95;
      expected -= 0.1 * (is_adam ? mean / (1 - std::pow(0.9, step)) /
                                       std::sqrt(square / (1 - std::pow(0.999, step)))
                                 : mean);
      ++step;
    }
    EXPECT_LT((f.parameters.cast<double>().array() - expected).abs().maxCoeff(), 1e-6);
  }
}

TEST(GroupTraining, AgreesWithOneRankAndLearns) {
  const Settings settings = study_of(
                                "experiment = generalization\nproblem.N = 8\nproblem.m = "
                                "6\nproblem.k = 1\nnetwork.hidden = 16\n"
                                "network.activation = tanh\ntrain.steps = 200\ntrain.samples = "
                                "1000\ntrain.batch = 31\ntrain.rate = 0.02")
                                .points[0]
                                .settings;
  const auto train = [&](const Communicator& group) {
    Regression regression(settings);
    Trainer trainer = regression.begin(group, {1});
    while (trainer.status() == Status::pending) regression.step(trainer);
    EXPECT_EQ(trainer.status(), Status::ok);
    EXPECT_LT(regression.losses(trainer.state().network, {"validation", 500}).mean.high, 0.6);
    return trainer.state().network.parameters;
  };
  EXPECT_LT((train(Communicator::world()) - train(Communicator::self())).lpNorm<Eigen::Infinity>(),
            1e-4);
}

}  // namespace
}  // namespace phaseline
