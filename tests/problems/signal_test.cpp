#include "core/dense.hpp"
#include "problems/problem.hpp"
#include "support/fixtures.hpp"

namespace phaseline {
namespace {

Vector signal(const Communicator& group, Index m, Index k, const std::string& amplitude) {
  Problem problem(settings_of(101, m, k, "signal.amplitude = " + amplitude));
  return problem.draw(group, {4}).truth.clone();
}

TEST(GroupSparseSignal, IsNestedInKAndDependsOnNeitherMNorTheGroup) {
  for (const std::string amplitude : {"sign", "gaussian", "uniform", "decaying"}) {
    const Vector small = signal(Communicator::world(), 20, 7, amplitude);
    const Vector large = signal(Communicator::self(), 50, 30, amplitude);
    double nonzeros = 0;
    for (Index j = small.space().local.first; const double entry : small.local()) {
      EXPECT_TRUE(entry == 0 || entry == large.local()[j]);
      nonzeros += entry != 0 ? 1 : 0;
      ++j;
    }
    EXPECT_EQ(Communicator::world().sum(nonzeros), 7);
  }
}

/// Training draws signals in batches by other steps than a trial does, and must have the same law.
TEST(SparseSignal, SamplesAsTrialsDraw) {
  constexpr Index N = 12;
  constexpr Index count = 4000;
  for (const std::string lines :
       {"signal.amplitude = decaying", "signal.amplitude = uniform\nsignal.nonnegative = true",
        "signal.name = block_sparse\nsignal.block = 3",
        "signal.name = sparse_ball\nsignal.complex = true",
        "signal.name = sparse_ball\nsignal.up_to_k = true", "signal.name = compressible"}) {
    const Settings settings = settings_of(N, 6, 4, lines);
    const auto model = signals().make(settings);
    const Space space = Space::even(Communicator::self(), N, field_of(settings, "signal.complex"));
    Eigen::ArrayXXd drawn(space.reals(), count);
    Eigen::ArrayXXd sampled(space.reals(), count);
    model->sample(Stream(1), {0, count}, flat(sampled));
    for (Index i = 0; i < count; ++i)
      drawn.col(i) = view(model->draw(space, Stream(2).fork(i), i).local());

    const auto agree = [&](const Eigen::ArrayXXd& a, const Eigen::ArrayXXd& b) {
      const Eigen::ArrayXd spread = ((a.square() + b.square()).rowwise().mean() / count).sqrt();
      EXPECT_TRUE(((a - b).rowwise().mean().abs() <= 4 * spread).all()) << lines;
    };
    agree(drawn, sampled);
    agree(drawn.square(), sampled.square());
    agree((drawn != 0).cast<double>(), (sampled != 0).cast<double>());
    EXPECT_LE(sampled.matrix().colwise().norm().maxCoeff(), model->set().hull.radius * (1 + 1e-12))
        << lines;

    std::vector<double> later(3 * space.reals());
    model->sample(Stream(1), {77, 3}, later);
    EXPECT_TRUE(std::ranges::equal(later, std::span(&sampled(0, 77), later.size()))) << lines;
  }
}

}  // namespace
}  // namespace phaseline
