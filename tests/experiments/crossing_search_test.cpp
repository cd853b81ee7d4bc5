#include "experiments/crossing_search.hpp"

#include <gtest/gtest.h>

#include <numbers>

#include "formulas/normal.hpp"
#include "formulas/roots.hpp"

namespace phaseline {
namespace {

using Law = std::function<double(double)>;
using Finding = CrossingSearch::Finding;

bool succeeds(double probability, const Stream& random, Index trial) {
  double lot = 0;
  random.uniform(trial, {&lot, 1});
  return lot < probability;
}

std::vector<CrossingSearch::Outcome> simulate(const CrossingSearch& search, const Law& law,
                                              const Stream& random, Index cap = 5000) {
  std::vector<CrossingSearch::Outcome> outcomes;
  for (auto round = search.propose({}); !round.empty() && std::ssize(outcomes) < cap;
       round = search.propose(outcomes)) {
    for (const auto& [trials, position] : round) {
      EXPECT_EQ(trials.first, std::ssize(outcomes));
      for (Index trial = trials.first; trial < trials.end(); ++trial)
        outcomes.push_back({position, succeeds(law(position), random, trial)});
    }
  }
  return outcomes;
}

Law normal_law(double midpoint, double width) {
  return [=](double k) { return normal_tail((k - midpoint) / width); };
}

TEST(CrossingSearch, IntervalsCoverAbout95Percent) {
  const Law logistic = [](double sigma) { return 1 / (1 + std::pow(sigma / 3e-3, 12)); };
  for (const auto& [search, law, midpoint] :
       {std::tuple(CrossingSearch{1, 100, false, 1, 0.03}, normal_law(39.3, 4.5), 39.3),
        std::tuple(CrossingSearch{1, 500, false, 1},
                   Law([](double m) { return 1 - normal_law(193.6, 10)(m); }), 193.6),
        std::tuple(CrossingSearch{1e-8, 1e8, true, 0, 0.05}, logistic, 3e-3)}) {
    constexpr int runs = 300;
    int covered = 0;
    for (int run = 0; run < runs; ++run) {
      const LogisticFit fit = search.conclude(simulate(search, law, Stream(1).fork(run))).fit;
      EXPECT_LE((fit.midpoint.high - fit.midpoint.low) / 2, search.precision * fit.midpoint.value);
      covered += fit.midpoint.low <= midpoint && midpoint <= fit.midpoint.high ? 1 : 0;
    }
    EXPECT_GE(covered, 0.93 * runs) << midpoint;
    EXPECT_LE(covered, 0.99 * runs) << midpoint;
  }
}

/// The laws of basis pursuit at N = 200 and N = 1000, for m = N/2.
TEST(CrossingSearch, BeatsAUniformGridWithFiveTimesTheTrials) {
  for (const auto& [m, midpoint, width] :
       {std::array{100.0, 39.03, 4.5}, std::array{500.0, 193.3, 10.0}}) {
    const CrossingSearch search{1, m, false, 1};
    const Law law = normal_law(midpoint, width);
    double adaptive = 0;
    double uniform = 0;
    for (int run = 0; run < 300; ++run) {
      const auto outcomes = simulate(search, law, Stream(2).fork(run));
      adaptive += std::pow(search.conclude(outcomes).fit.midpoint.value - midpoint, 2);
      std::vector<Tally> grid(40);
      for (Index trial = 0; trial < 5 * std::ssize(outcomes); ++trial) {
        Tally& tally = grid[trial % 40];
        tally.position = std::round(std::lerp(1.0, m, static_cast<double>(trial % 40) / 39));
        ++(succeeds(law(tally.position), Stream(3).fork(run), trial) ? tally.successes
                                                                     : tally.failures);
      }
      uniform += std::pow(fit_logistic(grid).midpoint.value - midpoint, 2);
    }
    EXPECT_LT(adaptive, uniform) << m;
  }
}

TEST(CrossingSearch, FindsTheCrossingBelowAPlateau) {
  const CrossingSearch search{1e-8, 1e8, true, 0, 0.05};
  const Law law = [](double sigma) { return 0.8 / (1 + 0.6 * std::pow(sigma / 1e-4, 8)); };
  constexpr int runs = 40;
  int covered = 0;
  for (int run = 0; run < runs; ++run) {
    const LogisticFit fit = search.conclude(simulate(search, law, Stream(4).fork(run), 1500)).fit;
    EXPECT_NEAR(fit.midpoint.value, 1e-4, 0.15e-4);
    EXPECT_LT(fit.width.value, 0.6e-4);
    covered += fit.midpoint.low <= 1e-4 && 1e-4 <= fit.midpoint.high ? 1 : 0;
  }
  EXPECT_GE(covered, 0.85 * runs);
}

TEST(CrossingSearch, BracketsAPerfectSeparation) {
  const Law step = [](double x) { return x < 41.7 ? 1 : 0; };
  const CrossingSearch whole{1, 1000, false, 1, 0};
  const CrossingSearch::Verdict verdict = whole.conclude(simulate(whole, step, Stream(1)));
  const LogisticFit& fit = verdict.fit;
  EXPECT_EQ(verdict.finding, Finding::separated);
  EXPECT_NEAR(fit.midpoint.value, 41.5, 1e-9);
  EXPECT_NEAR(fit.midpoint.low, 41, 1e-3);
  EXPECT_NEAR(fit.midpoint.high, 42, 1e-3);
  EXPECT_TRUE(std::isnan(fit.width.value));

  const CrossingSearch real{1e-8, 1e8, true, 0, 1e-4};
  const auto outcomes = simulate(real, step, Stream(1));
  EXPECT_LT(outcomes.size(), 300);
  EXPECT_EQ(real.conclude(outcomes).finding, Finding::separated);
  EXPECT_NEAR(real.conclude(outcomes).fit.midpoint.value, 41.7, 41.7e-4);
}

TEST(CrossingSearch, SaysWhenThereIsNoCrossingOrMoreThanTwo) {
  const CrossingSearch search{1, 100, false, 1};
  for (const auto& [law, expected] :
       {std::pair(Law([](double) { return 0; }), Finding::none),
        std::pair(Law([](double) { return 1; }), Finding::none),
        std::pair(normal_law(108, 6), Finding::above_half),
        std::pair(Law([](double) { return 0.95; }), Finding::above_half),
        std::pair(Law([](double k) { return std::fmod(k, 50) < 25 ? 1 : 0; }), Finding::several)}) {
    const auto outcomes = simulate(search, law, Stream(1));
    EXPECT_LT(outcomes.size(), 500);
    const bool all_agree =
        std::ranges::count(outcomes, outcomes.front().success, &CrossingSearch::Outcome::success) ==
        std::ssize(outcomes);
    EXPECT_EQ(search.conclude(outcomes).finding, all_agree ? Finding::none : expected);
    EXPECT_TRUE(std::isnan(search.conclude(outcomes).fit.midpoint.value));
  }
}

TEST(CrossingSearch, UndecidedTrialsWidenTheInterval) {
  const CrossingSearch search{1, 100, false, 1};
  auto outcomes = simulate(search, normal_law(39, 4.5), Stream(1));
  const Estimate before = search.conclude(outcomes).fit.midpoint;
  outcomes.insert(outcomes.end(), 30, {39, std::nullopt});
  const Estimate after = search.conclude(outcomes).fit.midpoint;
  EXPECT_EQ(after.value, before.value);
  EXPECT_LT(after.low, before.low);
  EXPECT_GT(after.high, before.high);
}

double compute_sigmoid(double x, double midpoint, double power) {
  return 1 / (1 + std::pow(midpoint / x, power));
}

/// Returns the point between `low` and `high` at which `law` crosses 1/2.
double find_true_crossing(const Law& law, double low, double high) {
  return find_root([&](double x) { return law(x) - 0.5; }, low, high);
}

/// A `value` of NaN stands for a crossing that does not exist, which only an unbounded interval
/// allows.
bool excludes(const Estimate& estimate, double value) {
  if (std::isnan(value)) return std::isfinite(estimate.low) || std::isfinite(estimate.high);
  return value < estimate.low || value > estimate.high;
}

struct CoverageCase {
  std::string name;
  CrossingSearch search;
  Law law;
  /// The law crosses 1/2 once between each of these positions and the next.
  std::vector<double> separators;
  double width = NAN;
};

const CrossingSearch log_search{1e-8, 1e8, true};
const CrossingSearch integer_search{1, 100, false, 1};

std::vector<CoverageCase> get_coverage_cases() {
  CrossingSearch widening{1, 98, false, 1};
  widening.constrain = [](double m) { return std::clamp(std::round(m), 1.0, 256.0); };
  return {
      {"Normal", integer_search, normal_law(39.3, 4.5), {1, 100}, 4.5},
      {"Ceiling",
       log_search,
       [](double x) { return 0.75 * compute_sigmoid(x, 0.088, -8); },
       {1e-3, 1},
       0.0807 * std::numbers::pi / std::numbers::sqrt3 / 8},
      {"FloorAndCeiling",
       integer_search,
       [](double k) { return 0.2 + 0.6 * normal_law(63.4, 4)(k); },
       {1, 100},
       4},
      {"Window",
       log_search,
       [](double x) { return 0.97 * compute_sigmoid(x, 0.01, 5) * compute_sigmoid(x, 0.05, -9); },
       {1e-3, 0.025, 1}},
      {"WindowOfFailure",
       integer_search,
       [](double k) { return 1 - normal_law(40.4, -2)(k) * normal_law(55.3, 3)(k); },
       {1, 47, 100}},
      {"SkewedBeyondRange", widening, [](double m) { return std::pow(m / 256, 4); }, {1, 256}},
      {"Blocks", {8, 48, false, 8}, normal_law(21, 4.5), {8, 48}},
  };
}

class CrossingCoverage : public testing::TestWithParam<CoverageCase> {};

/// A run with a lower cap is a prefix of one with a higher cap. An interval is compared with the
/// true crossing in its direction. A crossing that a run has not found has an unbounded interval.
TEST_P(CrossingCoverage, IsAtLeast93PercentAtEveryCap) {
  const auto& [name, search, law, separators, width] = GetParam();
  std::array<double, 2> truths{NAN, NAN};
  for (std::size_t i = 1; i < separators.size(); ++i) {
    truths[law(separators[i]) > 0.5 ? 1 : 0] =
        find_true_crossing(law, separators[i - 1], separators[i]);
  }
  constexpr int runs = 300;
  struct Counts {
    double estimates = 0;
    double midpoint_misses = 0;
    double width_misses = 0;
  };
  std::map<Index, Counts> by_cap{{24, {}}, {48, {}}, {100, {}}, {300, {}}};
  for (int run = 0; run < runs; ++run) {
    const auto outcomes = simulate(search, law, Stream(5).fork(run), by_cap.rbegin()->first);
    for (auto& [cap, counts] : by_cap) {
      const auto verdict =
          search.conclude(std::span(outcomes).first(std::min(cap, std::ssize(outcomes))));
      for (const LogisticFit& fit : {verdict.fit, verdict.second_fit.value_or(LogisticFit())}) {
        counts.estimates += static_cast<int>(std::isfinite(fit.midpoint.value));
        counts.midpoint_misses +=
            static_cast<int>(excludes(fit.midpoint, truths[fit.rises ? 1 : 0]));
        counts.width_misses += static_cast<int>(!std::isnan(width) && excludes(fit.width, width));
      }
    }
  }
  const auto total = static_cast<double>(runs * (separators.size() - 1));
  for (const auto& [cap, counts] : by_cap) {
    fmt::print("{} at {} trials: estimated {:.3f}, midpoint {:.3f}, width {:.3f}\n", name, cap,
               counts.estimates / total, 1 - counts.midpoint_misses / total,
               std::isnan(width) ? width : 1 - counts.width_misses / total);
    EXPECT_LE(counts.midpoint_misses, 0.07 * total) << cap;
    EXPECT_LE(counts.width_misses, 0.07 * total) << cap;
    EXPECT_GE(counts.estimates, (cap >= 100 ? 0.97 : 0) * total) << cap;
  }
}

INSTANTIATE_TEST_SUITE_P(Laws, CrossingCoverage, testing::ValuesIn(get_coverage_cases()),
                         [](const auto& info) { return info.param.name; });

TEST(CrossingSearch, ReportsNoneOnlyIfAllOutcomesAgree) {
  for (const double peak : {0.1, 0.4, 0.6}) {
    const Law law = [peak](double x) {
      return peak * compute_sigmoid(x, 0.01, 5) * compute_sigmoid(x, 0.05, -9);
    };
    for (int run = 0; run < 100; ++run) {
      const auto outcomes = simulate(log_search, law, Stream(6).fork(run), 200);
      const bool has_success =
          std::ranges::count(outcomes, true, &CrossingSearch::Outcome::success) > 0;
      EXPECT_EQ(log_search.conclude(outcomes).finding == Finding::none, !has_success);
    }
  }
}

TEST(CrossingSearch, BracketsABandOfUndecidedTrials) {
  // Beyond 90 the solver is too slow to fail, which says nothing about the crossing.
  const auto is_undecided = [](double k) { return (k >= 35 && k <= 44) || k > 90; };
  for (int run = 0; run < 10; ++run) {
    std::vector<CrossingSearch::Outcome> outcomes;
    for (auto round = integer_search.propose({}); !round.empty() && outcomes.size() < 2000;
         round = integer_search.propose(outcomes)) {
      for (const auto& [trials, k] : round) {
        for (Index trial = trials.first; trial < trials.end(); ++trial) {
          const bool success = succeeds(normal_law(39, 3)(k), Stream(7).fork(run), trial);
          outcomes.push_back({k, is_undecided(k) ? std::nullopt : std::optional(success)});
        }
      }
    }
    const auto verdict = integer_search.conclude(outcomes);
    EXPECT_EQ(verdict.finding, Finding::undecided);
    EXPECT_LT(outcomes.size(), 2000);
    EXPECT_TRUE(std::isnan(verdict.fit.midpoint.value));
    EXPECT_NEAR(verdict.fit.midpoint.low, 33.5, 1.5);
    EXPECT_NEAR(verdict.fit.midpoint.high, 45.5, 1.5);
  }
}

TEST(CrossingSearch, ProposesValidPositionsAfterAnyOutcomes) {
  for (const CrossingSearch& search :
       {log_search, CrossingSearch{1e-310, 1e300, true}, CrossingSearch{0, 1e-310},
        CrossingSearch{-1e300, 1e300}, CrossingSearch{1, 2, false, 1}}) {
    for (int run = 0; run < 20; ++run) {
      std::vector<CrossingSearch::Outcome> outcomes;
      std::array<double, 200> lots{};
      Stream(8).fork(run).uniform(0, lots);
      for (auto round = search.propose({}); !round.empty() && outcomes.size() < 150;
           round = search.propose(outcomes)) {
        for (const auto& [trials, position] : round) {
          ASSERT_TRUE(search.low <= position && position <= search.high) << position;
          for (Index trial = trials.first; trial < trials.end(); ++trial) {
            outcomes.push_back({position, lots[trial] < lots[199]});
            if (lots[trial] > 1 - 0.2 * (run % 4)) outcomes.back().success.reset();
          }
        }
        ASSERT_EQ(std::ssize(outcomes), CrossingSearch::round_of(std::ssize(outcomes)).first);
      }
      const Estimate midpoint = search.conclude(outcomes).fit.midpoint;
      EXPECT_LE(midpoint.low, midpoint.high);
    }
  }
}

/// Monajemi et al. (2013): nonnegative signals, N = 1200, m = 600, 20 trials at each k.
TEST(LogisticFit, PutsMonajemisCountsOnTheAsymptoticCurve) {
  constexpr std::array ks{299, 305, 311, 317, 322, 328, 334, 340, 346, 351, 357, 363, 369};
  constexpr std::array successes{20, 20, 19, 18, 19, 14, 11, 6, 3, 3, 2, 0, 0};
  std::vector<Tally> tallies;
  tallies.reserve(ks.size());
  for (std::size_t i = 0; i < ks.size(); ++i)
    tallies.push_back({1.0 * ks[i], 1.0 * successes[i], 20.0 - successes[i]});
  const LogisticFit fit = fit_logistic(tallies);
  EXPECT_FALSE(fit.rises);
  EXPECT_LT(fit.midpoint.low, 600 * 0.55823);
  EXPECT_GT(fit.midpoint.high, 600 * 0.55823);
  EXPECT_LT(fit.midpoint.high - fit.midpoint.low, 7);

  // At the maximum, the expected successes and their first moment equal the observed ones.
  std::array surplus{0.0, 0.0};
  for (const auto& [k, hits, misses] : tallies) {
    const double excess = hits - 20 / (1 + std::exp((k - fit.midpoint.value) * std::numbers::pi /
                                                    std::numbers::sqrt3 / fit.width.value));
    surplus = {surplus[0] + excess, surplus[1] + excess * k};
  }
  EXPECT_NEAR(surplus[0], 0, 1e-8);
  EXPECT_NEAR(surplus[1], 0, 1e-6);
}

}  // namespace
}  // namespace phaseline
