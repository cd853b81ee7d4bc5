#include "experiments/threshold_statistics.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "core/random.hpp"
#include "formulas/l1_exact_law.hpp"

namespace phaseline {
namespace {

std::vector<Bracket> exact(const std::vector<double>& thresholds) {
  std::vector<Bracket> brackets;
  brackets.reserve(thresholds.size());
  for (const double k : thresholds) brackets.push_back({k, k + 1, true});
  return brackets;
}

/// `success` holds the probabilities at k = 1, 2, ...
std::vector<double> sample_thresholds(const std::vector<double>& success, Index count,
                                      const Stream& random) {
  std::vector<double> draws(count);
  random.uniform(0, draws);
  for (double& u : draws)
    u = static_cast<double>(std::ranges::lower_bound(success, u, std::greater()) - success.begin());
  return draws;
}

TEST(ThresholdStatistics, IntervalsCoverTheExactLaw) {
  constexpr int runs = 3000;
  for (const auto& [N, m] : {std::pair<Index, Index>{100, 5}, {100, 50}, {1000, 500}}) {
    const ThresholdLaw law = l1_threshold_law(N, m);
    std::vector<double> success;
    for (Index k = 1; k <= m; ++k) success.push_back(l1_success_probability(N, m, k));
    for (const Index trials : {8, 30, 200}) {
      double midpoints = 0;
      double widths = 0;
      for (int run = 0; run < runs; ++run) {
        const auto draws = sample_thresholds(success, trials, Stream(m).fork(trials).fork(run));
        const auto [midpoint, width, bracket] = threshold_statistics(exact(draws), N);
        midpoints += midpoint.low <= law.midpoint && law.midpoint <= midpoint.high ? 1 : 0;
        widths += width.low <= law.width && law.width <= width.high ? 1 : 0;
      }
      // Three standard errors below 95%. Coarse laws and few trials make the intervals cautious.
      EXPECT_GT(midpoints / runs, 0.938) << m << " " << trials;
      EXPECT_GT(widths / runs, 0.938) << m << " " << trials;
      if (m == 500 && trials == 200) {
        EXPECT_LT(std::max(midpoints, widths) / runs, 0.975);
      }
    }
  }
}

TEST(ThresholdStatistics, UndecidedTrialsWidenTheIntervalAndAreNotFailures) {
  std::vector<double> thresholds(100);
  for (int i = 0; i < 100; ++i) thresholds[i] = i;
  std::vector<Bracket> brackets = exact(thresholds);
  const Estimate before = threshold_statistics(brackets, 200).midpoint;
  brackets.insert(brackets.end(), 20, {0, 201, false});
  const Estimate after = threshold_statistics(brackets, 200).midpoint;
  EXPECT_EQ(after.value, before.value);
  EXPECT_LT(after.low, before.low - 5);
  EXPECT_GT(after.high, before.high + 5);
}

TEST(ThresholdStatistics, BracketsDoNotInflateTheWidth) {
  std::vector<double> thresholds(20'000);
  Stream(1).normal(0, thresholds, 100);
  std::vector<Bracket> brackets;
  for (const double k : thresholds) {
    const double low = 5000 + 100 * std::floor(k / 100);
    brackets.push_back({low, low + 100, true});
  }
  const auto [midpoint, width, bracket] = threshold_statistics(brackets, 10'000);
  EXPECT_NEAR(width.value, 100, 1.5);  // the centres alone give 104
  EXPECT_LT(midpoint.low, 5000);
  EXPECT_GT(midpoint.high, 5000);
}

TEST(ThresholdStatistics, HasNoEstimateWhereWideBracketsHoldEveryThreshold) {
  std::vector<Bracket> brackets(20, {400, 600, true});
  for (const int neighbor_count : {0, 6}) {
    brackets.insert(brackets.end(), neighbor_count, {600, 800, true});
    const auto [midpoint, width, bracket] = threshold_statistics(brackets, 1000);
    EXPECT_TRUE(std::isnan(midpoint.value));
    EXPECT_TRUE(std::isnan(width.value));
    EXPECT_EQ(bracket.value_or(Bracket{}).recovered, 400);
    EXPECT_EQ(bracket.value_or(Bracket{}).failed, 600);
  }
}

TEST(ThresholdStatistics, MidpointDoesNotFollowTheGridOfBrackets) {
  std::vector<double> thresholds(4000);
  Stream(2).normal(0, thresholds, 20);
  for (double& k : thresholds) k = std::floor(1000 + k);
  const double expected = threshold_statistics(exact(thresholds), 4000).midpoint.value;
  for (const double offset : {0, 5, 10, 15}) {
    std::vector<Bracket> brackets;
    for (const double k : thresholds) {
      const double low = offset + 20 * std::floor((k - offset) / 20);
      brackets.push_back({low, low + 20, true});
    }
    EXPECT_NEAR(threshold_statistics(brackets, 4000).midpoint.value, expected, 1) << offset;
  }
}

TEST(ThresholdStatistics, HasNoMidpointWhereEverythingIsRecovered) {
  const Estimate midpoint = threshold_statistics(exact(std::vector<double>(50, 10)), 10).midpoint;
  EXPECT_TRUE(std::isnan(midpoint.value));
  EXPECT_EQ(midpoint.low, 10);
  EXPECT_TRUE(std::isinf(midpoint.high));
}

}  // namespace
}  // namespace phaseline
