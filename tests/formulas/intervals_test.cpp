#include "formulas/intervals.hpp"

#include <gtest/gtest.h>

#include <boost/math/distributions/binomial.hpp>

#include "core/random.hpp"

namespace phaseline {
namespace {

bool covers(const Estimate& estimate, double truth) {
  return estimate.low <= truth && truth <= estimate.high;
}

TEST(Proportion, CoversAtLeast95Percent) {
  for (const Index n : {1, 10, 100}) {
    for (const double p : {0.01, 0.3, 0.5}) {
      double coverage = 0;
      for (Index hits = 0; hits <= n; ++hits) {
        if (covers(proportion(hits, n - hits, 0), p)) {
          coverage += pdf(boost::math::binomial(static_cast<double>(n), p), hits);
        }
      }
      EXPECT_GE(coverage, 0.95);
    }
  }
  EXPECT_NEAR(proportion(0, 10, 0).high, 1 - std::pow(0.025, 0.1), 1e-12);
}

TEST(Proportion, UndecidedTrialsWidenItAndLeaveTheValue) {
  const Estimate estimate = proportion(30, 10, 10);
  EXPECT_EQ(estimate.value, 0.75);
  EXPECT_EQ(estimate.low, proportion(30, 20, 0).low);
  EXPECT_EQ(estimate.high, proportion(40, 10, 0).high);
}

TEST(Median, CoversAbout95Percent) {
  for (const Index n : {6, 25, 200}) {
    int covered = 0;
    for (int run = 0; run < 4000; ++run) {
      std::vector<double> sample(n);
      Stream(n).fork(run).student_t(0, sample, 1);
      covered += covers(median(sample, 0), 0) ? 1 : 0;
    }
    EXPECT_NEAR(covered / 4000.0, 0.96, 0.018) << n;
  }
}

TEST(LevelCrossing, InterpolatesTheSuccessRate) {
  // The rate is 1 to k = 2, 3/4 at 3, 1/4 at 4, and 0 from 8.
  const std::vector<double> thresholds{2, 3, 3, 7};
  EXPECT_DOUBLE_EQ(level_crossing(thresholds, 0.5), 3.5);
  EXPECT_DOUBLE_EQ(level_crossing(thresholds, 0.875), 2.5);
  EXPECT_DOUBLE_EQ(level_crossing(thresholds, 0.25), 5.5);
}

}  // namespace
}  // namespace phaseline
