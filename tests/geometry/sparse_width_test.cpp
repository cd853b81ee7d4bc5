#include "geometry/sparse_width.hpp"

#include <gtest/gtest.h>

#include <numbers>

#include "formulas/intervals.hpp"

namespace phaseline {
namespace {

/// The control variate skews the draws, so the interval of their mean needs a test of its own.
TEST(SparseWidth, IntervalsCoverTheMeanOfChi) {
  for (const double N : {1.0, 30.0}) {
    const SparseWidth ball({.hull = {N, N}, .form = SignalSet::Form::ball});
    const double truth =
        std::numbers::sqrt2 * std::exp(std::lgamma((N + 1) / 2) - std::lgamma(N / 2));
    constexpr int runs = 300;
    int covered = 0;
    for (int run = 0; run < runs; ++run) {
      std::vector<double> trials(10);
      for (Index draw = 0; draw < 320; ++draw)
        trials[draw / 32] += ball.draw(Stream(run).fork(draw)).width / 32;
      const Estimate width = mean(trials);
      covered += width.low <= truth && truth <= width.high ? 1 : 0;
    }
    EXPECT_GE(covered, 0.92 * runs) << N;
    EXPECT_LE(covered, 0.99 * runs) << N;
  }
}

}  // namespace
}  // namespace phaseline
