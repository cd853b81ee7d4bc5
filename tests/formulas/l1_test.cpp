#include <gtest/gtest.h>

#include <numbers>

#include "formulas/erfcx.hpp"
#include "formulas/l1_curve.hpp"
#include "formulas/l1_exact_law.hpp"
#include "formulas/normal.hpp"

namespace phaseline {
namespace {

TEST(Erfcx, MatchesTheCLibraryOnTheRealLine) {
  for (const double x : {0.0, 1e-6, 0.3, 2.0, 6.2, 6.4, 20.0}) {
    EXPECT_NEAR(erfcx(x) / (std::exp(x * x) * std::erfc(x)), 1, 1e-13) << x;
  }
}

TEST(Erfcx, MatchesTheTabulatedFaddeevaFunction) {
  // w(1 + i), from Abramowitz and Stegun (1964), table 7.9.
  EXPECT_NEAR(std::abs(erfcx({1, -1}) - std::complex(0.304744, 0.208219)), 0, 1e-6);
}

TEST(L1Curve, IsTheMinimumOfItsDefinition) {
  for (const double epsilon : {1e-4, 0.1, 0.8}) {
    double least = 1;
    for (int step = 0; step < 60'000; ++step) {
      const double a = 1e-4 * step;
      const double excess = (1 + a * a) * normal_tail(a) - a * normal_density(a);
      least = std::min(least, epsilon * (1 + a * a) + 2 * (1 - epsilon) * excess);
    }
    EXPECT_NEAR(l1_critical_delta(epsilon, Coefficients::real), least, 1e-8);
  }
}

TEST(ExactLaw, HasItsClosedFormsAtTheEdges) {
  // With one row, the one nonzero is recovered when its column is the longest.
  for (const Index N : {2, 10, 1000}) EXPECT_NEAR(l1_success_probability(N, 1, 1) * N, 1, 1e-10);
  // Two rows and three columns: the null vector h must have |h_1| < |h_2| + |h_3| or the wrong
  // sign, and a cone about an axis with four half-angles of 45 degrees covers asin(1/3) / pi.
  EXPECT_NEAR(l1_success_probability(3, 2, 1), 1 - 2 * std::asin(1.0 / 3) / std::numbers::pi,
              1e-10);
}

TEST(ExactLaw, ReachesOneWellInsideTheRegionOfSuccess) {
  // Each sum has thousands of terms, or is replaced by an integral.
  for (const Index N : {10'000, 100'000, 10'000'000}) {
    const ThresholdLaw law = l1_threshold_law(N, N / 2);
    const auto k = static_cast<Index>(law.midpoint - 8 * law.width);
    EXPECT_NEAR(l1_success_probability(N, N / 2, k), 1, 1e-9 + 4e-15 * N);
    EXPECT_NEAR(law.midpoint, 0.5 * N * l1_critical_rho(0.5, Coefficients::real), 1);
    EXPECT_NEAR(law.width / std::sqrt(N), 0.318, 0.001);
  }
}

TEST(ExactLaw, WidthFromSparseSamplesEqualsTheFullSum) {
  double mean = 0;
  double square = 0;
  for (Index k = 1; k <= 500; ++k) {
    const double success = l1_success_probability(1000, 500, k);
    mean += success;
    square += static_cast<double>(2 * k - 1) * success;
  }
  EXPECT_NEAR(l1_threshold_law(1000, 500).width, std::sqrt(square - mean * mean), 1e-3);
}

}  // namespace
}  // namespace phaseline
