#include <numeric>

#include "core/dense.hpp"
#include "operators/column_screen.hpp"
#include "operators/dense_operator.hpp"
#include "operators/operator_norm.hpp"
#include "solvers/convex/l1_norm.hpp"
#include "solvers/greedy/selection.hpp"
#include "support/fixtures.hpp"

namespace phaseline {
namespace {

TEST(GroupSelection, AgreesWithASortAlsoOnTies) {
  for (const auto& [grain, size] : {std::pair{1e9, 101}, {2.0, 101}, {1e9, 5000}, {2.0, 5000}}) {
    const auto draw = [grain = grain, size = size](const Communicator& group) {
      Vector v = gaussian(Space::even(group, size), Stream(1));
      for (double& entry : v.local()) entry = std::round(grain * entry);
      return v;
    };
    const Vector whole = draw(Communicator::self());
    const Vector part = draw(Communicator::world());
    std::vector<Index> order(size);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {},
                      [&](Index j) { return std::pair(-std::abs(whole.local()[j]), j); });
    for (const Index count : {0, 1, 7, 50, 101}) {
      Support expected;
      for (const Index j : std::span(order).first(count)) {
        const Index own = j - part.space().local.first;
        if (own >= 0 && own < part.space().local.count && whole.local()[j] != 0)
          expected.push_back(own);
      }
      std::ranges::sort(expected);
      EXPECT_EQ(largest_entries(part, count), expected) << count;
    }
  }
}

TEST(Total, DoesNotDependOnWhereTheArrayLies) {
  std::vector<double> values(101);
  Stream(1).normal(0, values);
  std::vector<double> room(120);
  for (Index offset = 0; offset < 8; ++offset) {
    std::ranges::copy(values, room.begin() + offset);
    EXPECT_EQ(total_of(std::span(room).subspan(offset, 101)), total_of(values));
  }
}

TEST(GroupL1Norm, ShrinksWholeBlocksThatLieAcrossRanks) {
  for (const Index block : {1, 5, 20}) {
    const Space space = Space::even(Communicator::world(), 20);
    const Vector whole = gaussian(Space::even(Communicator::self(), 20), Stream(1));
    const Eigen::RowVectorXd lengths = view(whole.local(), block).colwise().norm();
    const L1Norm penalty(space, Coefficients::real, block, {});
    Vector x = gaussian(space, Stream(1));
    EXPECT_NEAR(penalty.value(x), lengths.sum(), 1e-13);
    EXPECT_NEAR(penalty.dual(x), lengths.maxCoeff(), 1e-13);
    penalty.shrink(1.5, x);
    for (Index j = space.local.first; const double entry : x.local()) {
      EXPECT_NEAR(entry, whole.local()[j] * std::max(0.0, 1 - 1.5 / lengths[j / block]), 1e-14);
      ++j;
    }
  }
}

TEST(GroupL1Norm, ProjectionMeetsItsOptimalityCondition) {
  for (const Coefficients coefficients :
       {Coefficients::real, Coefficients::nonnegative, Coefficients::complex}) {
    const Space space =
        Space::even(Communicator::world(), 31,
                    coefficients == Coefficients::complex ? Field::complex : Field::real);
    std::vector<double> weights(space.local.count);
    Stream(2).uniform(space.local.first, weights);
    const L1Norm penalty(space, coefficients, 1, weights);
    Vector outside = gaussian(space, Stream(1));
    Vector x = outside.clone();
    penalty.project(0.7, x);
    EXPECT_NEAR(penalty.value(x), 0.7, 1e-13);
    // No point of the ball lies further along the normal than x does.
    axpy(-1, x, outside);
    EXPECT_NEAR(dot(outside, x), 0.7 * penalty.dual(outside), 1e-12);
  }
}

TEST(ColumnScreen, EnclosesEveryCorrelation) {
  for (const Index m : {1, 17, 500}) {
    DenseOperator A(Communicator::self(), m, 43);
    Stream(1).student_t(0, A.entries(), 1);
    std::ranges::fill(A.entries().first(m), 0);
    Vector r(A.range());
    std::ranges::copy(A.entries().last(m), r.local().begin());
    Vector exact(A.domain());
    A.adjoint(r, exact);
    using enum ColumnScreen::Rounding;
    for (const auto& [rounding, widest] : {std::pair(words, 1e-3), std::pair(bytes, 0.1)}) {
      ColumnScreen screen(A, rounding);
      screen.pass(r.local());
      for (Index j = 0; j < 43; ++j) {
        EXPECT_LE(std::abs(screen.estimates()[j] - exact.local()[j]), screen.margin(j));
        EXPECT_LE(screen.margin(j), widest * screen.lengths()[j] * norm(r));
      }
    }
  }
}

TEST(OperatorNorm, IsTheNormAndNotItsSquare) {
  DenseOperator A(Communicator::self(), 2, 2);
  std::ranges::copy(std::array{3, 0, 0, 1}, A.entries().begin());
  EXPECT_NEAR(estimate_norm(A), 3, 1e-12);
}

}  // namespace
}  // namespace phaseline
