#include "geometry/net.hpp"

#include <numbers>

#include "core/dense.hpp"
#include "experiments/geometry/estimator.hpp"
#include "support/fixtures.hpp"

namespace phaseline {
namespace {

PointSource source_of(const std::string& lines) {
  return PointSource(
      study_of("experiment = geometry\ngeometry.name = width\n" + lines).points[0].settings);
}

Net net_of(const PointSource& source, Index samples, double radius, Index most = 100'000) {
  const Communicator group = Communicator::world();
  return farthest_point_net(group,
                            source.draw(Stream(1), even_share(samples, group.rank(), group.size())),
                            source.dimension(), radius, most);
}

TEST(GroupNet, EqualsAPlainTraversal) {
  // Few dimensions, where the triangle inequality prunes; many; and a finite set, full of ties.
  for (const std::string lines : {"problem.N = 2\nproblem.k = 2\nsignal.amplitude = uniform",
                                  "problem.N = 20\nproblem.k = 20\nsignal.amplitude = gaussian",
                                  "problem.N = 9\nproblem.k = 2"}) {
    const PointSource source = source_of(lines);
    const std::vector<double> all = source.draw(Stream(1), {0, 1500});
    const ConstMatrixView points = view(std::span(all), source.dimension());
    Eigen::RowVectorXd distances = Eigen::RowVectorXd::Constant(points.cols(), HUGE_VAL);
    const Net net = net_of(source, points.cols(), 0, 400);
    Index next = 0;
    for (const double radius : net.radii) {
      distances = distances.cwiseMin((points.colwise() - points.col(next)).colwise().norm());
      next = std::max_element(distances.begin(), distances.end()) - distances.begin();
      ASSERT_NEAR(radius, distances[next], 1e-12) << lines;
    }
    EXPECT_TRUE(net.radii.size() == 400 || net.radii.back() == 0);
    EXPECT_EQ(net.uncovered(all, net.centres.size(), 0.3), (distances.array() > 0.3).count());
  }
}

void expect_bracket(const Net& net, double radius, double least, double most) {
  EXPECT_LE(net.size_at(2 * radius), most);
  EXPECT_GE(net.size_at(radius), least);
  // Neither end is idle: by volumes, they lie within a fixed factor of each other.
  EXPECT_LE(net.size_at(radius), 12 * net.size_at(2 * radius));
}

TEST(Net, BracketsAnIntervalACircleAndACube) {
  const Net interval =
      net_of(source_of("problem.N = 1\nproblem.k = 1\nsignal.name = sparse_ball"), 20'000, 0.003);
  expect_bracket(interval, 0.003, 334, 334);
  EXPECT_NEAR(interval.dimension(), 1, 0.05);

  const Net circle = net_of(
      source_of("problem.N = 2\nproblem.k = 2\nsignal.name = sparse_ball\nsignal.surface = true"),
      20'000, 0.01);
  const double arcs = std::ceil(std::numbers::pi / std::asin(0.01));
  expect_bracket(circle, 0.01, arcs, arcs);
  EXPECT_NEAR(circle.dimension(), 1, 0.05);

  // No covering of space is thinner than 1.43 (Coxeter, Few and Rogers, 1959), and cubic cells do.
  const Net cube =
      net_of(source_of("problem.N = 3\nproblem.k = 3\nsignal.amplitude = uniform"), 800'000, 0.055);
  expect_bracket(cube, 0.055, 1.43 * 8 / (4 * std::numbers::pi / 3 * std::pow(0.055, 3)),
                 std::pow(std::ceil(std::numbers::sqrt3 / 0.055), 3));
  // Its faces count as two-dimensional, which lowers the slope at any finite radius.
  EXPECT_NEAR(cube.dimension(), 2.85, 0.15);
}

TEST(CoveringFormulas, EncloseTheCertifiedBracketOfANet) {
  for (const Index k : {1, 2}) {
    const PointSource source =
        source_of(fmt::format("problem.N = 8\nproblem.k = {}\nsignal.name = sparse_ball", k));
    const Net net = net_of(source, 30'000, 0.15);
    for (const double radius : {0.15, 0.3, 0.6, 1.5}) {
      EXPECT_LE(log_covering_lower(source.set().hull, radius), std::log(net.size_at(radius)));
      EXPECT_GE(log_covering_upper(source.set().hull, radius), std::log(net.size_at(2 * radius)));
    }
  }
}

}  // namespace
}  // namespace phaseline
