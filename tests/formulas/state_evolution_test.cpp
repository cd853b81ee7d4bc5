#include "formulas/state_evolution.hpp"

#include <gtest/gtest.h>

#include "solvers/l1/shrinkage.hpp"

namespace phaseline {
namespace {

constexpr std::array every_kind{Coefficients::real, Coefficients::nonnegative,
                                Coefficients::complex};

TEST(SoftThresholdRisk, MatchesMonteCarlo) {
  std::vector<double> noise(1'000'000);
  Stream(1).normal(0, noise);
  for (const Coefficients kind : every_kind) {
    for (const double mean : {0.0, 0.7, 3.0, 12.0, 40.0}) {
      const double sampled = with_l1(kind, [&]<class L1>(L1) {
        const auto draws = as_entries<typename L1::Entry>(std::span(noise));
        double sum = 0;
        for (const auto z : draws) sum += std::norm(L1::shrink(mean + z, 1.2) - mean);
        return sum / static_cast<double>(draws.size());
      });
      EXPECT_NEAR(soft_threshold_risk(mean, 1.2, kind) / sampled, 1, 0.02) << mean;
    }
  }
}

TEST(StateEvolution, ReachesZeroExactlyBelowTheL1Curve) {
  for (const Coefficients kind : every_kind) {
    const auto final_error = [&](double factor) {
      const double share = factor * 0.3 * l1_critical_rho(0.3, kind);
      return amp_state_evolution({{1, share}}, 0.3, l1_minimax_threshold(0.3, kind), kind, 100'000,
                                 1e-9)
          .back();
    };
    EXPECT_LT(final_error(0.995), 1e-9);
    EXPECT_GT(final_error(1.005), 1e-3);
  }
}

}  // namespace
}  // namespace phaseline
