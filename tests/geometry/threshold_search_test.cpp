#include "geometry/threshold_search.hpp"

#include "geometry/threshold_walk.hpp"
#include "problems/problem.hpp"
#include "support/fixtures.hpp"

namespace phaseline {
namespace {

class SearchAndWalk : public testing::TestWithParam<std::tuple<std::string, bool>> {
 protected:
  void compare(Index N, Index m, Index resolution, Index trials) {
    const auto& [name, nonnegative] = GetParam();
    const Settings settings = settings_of(
        N, m, 0, fmt::format("operator.name = {}\nsignal.nonnegative = {}", name, nonnegative));
    const Coefficients kind = nonnegative ? Coefficients::nonnegative : Coefficients::real;
    const auto alone = make_ensemble(settings);
    const auto spread = make_ensemble(settings);
    const auto signal = signals().make(settings);
    for (Index trial = 0; trial < trials; ++trial) {
      const Stream random = Stream(trial).fork("operator").fork(name).fork(N).fork(m);
      const auto support = [&](const Operator& A) {
        return signal->nested()->support(A.domain(), Stream(trial).fork("signal").fork(N));
      };
      const Operator& whole = alone->draw(Communicator::self(), random);
      const Threshold exact = walk_to_threshold({whole, support(whole), kind}, 0);
      const Operator& A = spread->draw(Communicator::world(), random);
      const Threshold found = search_for_threshold(
          {A, support(A), kind}, spread->traits(),
          SearchPlan::around(0.4 * static_cast<double>(m), resolution, 100'000));
      EXPECT_TRUE(exact.is_exact());
      EXPECT_LE(found.recovered, exact.recovered);
      EXPECT_GE(found.failed, exact.failed);
      EXPECT_LE(found.failed - found.recovered, resolution) << trial;
    }
  }
};

TEST_P(SearchAndWalk, AgreeExactlyOnSmallMatricesWithTies) {
  compare(16, 9, 1, Communicator::world().size() == 1 ? 40 : 2);
}

TEST_P(SearchAndWalk, AgreeToTheResolution) {
  const Index m = Communicator::world().size() == 1 ? 128 : 32;
  compare(2 * m, m, 6, 1);
}

INSTANTIATE_TEST_SUITE_P(Group, SearchAndWalk,
                         testing::Combine(testing::Values("gaussian", "rademacher", "dct",
                                                          "hadamard", "fourier", "circulant",
                                                          "sparse"),
                                          testing::Bool()));

}  // namespace
}  // namespace phaseline
