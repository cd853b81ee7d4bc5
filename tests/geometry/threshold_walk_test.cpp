#include "geometry/threshold_walk.hpp"

#include "operators/dense_operator.hpp"
#include "problems/problem.hpp"
#include "support/fixtures.hpp"

namespace phaseline {
namespace {

/// For the support order 0, 1, 2, ...
Index threshold_of(const std::vector<std::vector<double>>& columns,
                   const std::vector<double>& signs, bool nonnegative = false) {
  DenseOperator A(Communicator::self(), std::ssize(columns.front()), std::ssize(columns));
  NestedSupport support{{}, Vector(A.domain())};
  auto entry = A.entries().begin();
  for (const auto& column : columns) {
    entry = std::ranges::copy(column, entry).out;
    support.position.push_back(support.position.size());
  }
  std::ranges::copy(signs, support.signs.local().begin());
  const Threshold threshold = walk_to_threshold(
      {A, support, nonnegative ? Coefficients::nonnegative : Coefficients::real}, 1);
  EXPECT_TRUE(threshold.is_exact());
  return threshold.recovered;
}

TEST(ThresholdWalk, IsRightOnCasesWorkedByHand) {
  EXPECT_EQ(threshold_of({{2}, {1}}, {1, 1}), 1);
  EXPECT_EQ(threshold_of({{1}, {2}}, {1, 1}), 0);
  EXPECT_EQ(threshold_of({{1}, {-2}}, {1, 1}, true), 1);
  EXPECT_EQ(threshold_of({{0, 0}, {1, 0}, {0, 1}}, {1, 1, 1}), 0);
  // A repeated column, and a column midway between two others, are ties.
  EXPECT_EQ(threshold_of({{1, 0}, {0, 1}, {0, -1}}, {1, 1, 1}), 1);
  EXPECT_EQ(threshold_of({{1, 0}, {0, 1}, {0.5, 0.5}}, {1, 1, 1}), 1);
  EXPECT_EQ(threshold_of({{1, 0}, {0, 1}, {0.5, 0.5}}, {1, -1, 1}), 2);
  EXPECT_EQ(threshold_of({{1, 0}, {0, 1}, {0.5, 0.499999}}, {1, 1, 1}), 2);
  // More rows than columns, with full rank and without.
  EXPECT_EQ(threshold_of({{1, 0, 1}, {5, 1, 5}}, {1, -1}), 2);
  EXPECT_EQ(threshold_of({{2, 0, 2}, {1, 0, 1}}, {1, 1}), 1);
}

class DrawnQuestion : public testing::Test {
 protected:
  Problem problem{settings_of(80, 40, 0)};
  const Operator& A = problem.draw_operator(Communicator::self(), {2});
  NestedSupport support = problem.draw_support(A.domain(), {2});
  RecoveryQuestion question{A, support, {}};
  Threshold threshold = walk_to_threshold(question, 0);
};

TEST_F(DrawnQuestion, TheGuessDoesNotChangeTheAnswer) {
  for (const double guess : {10, 20, 40, 1000}) {
    const Threshold other = walk_to_threshold(question, guess);
    EXPECT_EQ(other.recovered, threshold.recovered);
    EXPECT_EQ(other.failed, threshold.recovered + 1);
  }
}

TEST_F(DrawnQuestion, ChecksRejectCertificatesThatAreWrong) {
  const Index k = threshold.recovered;
  EXPECT_TRUE(proves_recovery(question, k, *threshold.dual));
  EXPECT_TRUE(proves_failure(question, k + 1, *threshold.descent));
  EXPECT_FALSE(proves_recovery(question, k + 1, *threshold.dual));
  EXPECT_FALSE(proves_failure(question, k, *threshold.descent));
  EXPECT_FALSE(proves_failure(question, k + 1, Vector(A.domain())));
  threshold.dual->local()[0] += 1e-7;
  threshold.descent->local()[0] += 1e-7;
  EXPECT_FALSE(proves_recovery(question, k, *threshold.dual));
  EXPECT_FALSE(proves_failure(question, k + 1, *threshold.descent));
}

}  // namespace
}  // namespace phaseline
