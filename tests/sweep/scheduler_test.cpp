#include "sweep/scheduler.hpp"
#include "support/simulation.hpp"

#include <gtest/gtest.h>

#include <queue>

namespace phaseline {
namespace {

struct Load {
  double cost;
  double seconds;
  Index trials;
};

double efficiency(const std::vector<Load>& loads, Simulation simulation) {
  std::vector<Simulation::Load> all;
  all.reserve(loads.size());
  for (const Load& load : loads) all.push_back({load.cost, {load.seconds}, load.trials});
  const double share = simulation.efficiency(all);
  for (const auto& counts : simulation.runs)
    EXPECT_EQ(std::ranges::count(counts, 1), std::ssize(counts));
  return share;
}

TEST(Scheduler, DoesNotSwampTheCoordinatorWithThousandsOfWorkers) {
  EXPECT_GT(efficiency({{1e7, 0.05, 4'000'000}, {1e9, 2, 100'000}}, {.workers = 4096,
                                                                     .request_seconds = 1.5e-4,
                                                                     .record_seconds = 2e-7,
                                                                     .row_seconds = 2e-7}),
            0.95);
}

TEST(Scheduler, KeepsWorkersBusyOnShortTrials) {
  EXPECT_GT(efficiency({{1e6, 2e-4, 100'000}}, {2}), 0.99);
}

TEST(Scheduler, PacksManySmallPointsIntoOneBatch) {
  EXPECT_GT(efficiency(std::vector<Load>(10'000, {1e6, 2e-4, 10}), {2}), 0.99);
}

TEST(Scheduler, StartsTheLongestTrialsFirst) {
  EXPECT_GT(efficiency({{1e6, 1e-3, 2'000'000}, {1e8, 0.3, 20'000}, {1e11, 20, 100}}, {256}), 0.98);
}

}  // namespace
}  // namespace phaseline
