#include "core/dense.hpp"
#include "operators/convolution/factor_operators.hpp"
#include "solvers/dictionary/atom_update.hpp"
#include "support/fixtures.hpp"

namespace phaseline {
namespace {

/// The same reals, whole on every rank.
Eigen::VectorXd gathered(const Vector& v) {
  const std::vector<double> all = v.space().group.all_gather(v.local());
  return view(std::span(all));
}

/// The definition: calls `term` with the indices of R, D and x in every product of the sum.
void for_each_term(const AtomLayout& layout, auto term) {
  for (Index row = 0; row + layout.height <= layout.rows; ++row) {
    for (Index column = 0; column + layout.width <= layout.columns; ++column) {
      for (Index k = 0, tap = 0; k < layout.atoms; ++k) {
        for (Index i = 0; i < layout.height; ++i) {
          for (Index j = 0; j < layout.width; ++j) {
            term((row * layout.columns + column) * layout.atoms + k, tap++,
                 (row + i) * layout.columns + column + j);
          }
        }
      }
    }
  }
}

using ConvolutionCase = std::tuple<AtomLayout, std::optional<Evaluation>, double>;

/// A layout, an evaluation, and the share of the activations that are not zero.
class GroupConvolution : public testing::TestWithParam<ConvolutionCase> {
 protected:
  GroupConvolution() {
    std::vector<double> lots(R_.local().size());
    Stream(4).uniform(R_.space().local.first, lots);
    for (Index i = 0; i < std::ssize(lots); ++i) {
      const Index place = R_.space().local.first + i;
      if (place > 0 && lots[i] > std::get<2>(GetParam())) R_.local()[i] = 0;
      if (R_.local()[i] == 0 || !layout_.fits(place / layout_.atoms)) continue;
      places_.push_back(Place::at(place / layout_.atoms, place % layout_.atoms));
      values_.push_back(R_.local()[i]);
    }
  }

  Eigen::VectorXd convolved(const Eigen::VectorXd& D) const {
    const Eigen::VectorXd R = gathered(R_);
    Eigen::VectorXd x = Eigen::VectorXd::Zero(layout_.size());
    for_each_term(layout_, [&](Index r, Index d, Index i) { x[i] += R[r] * D[d]; });
    return x;
  }
  Eigen::VectorXd adjoint_in_R(const Eigen::VectorXd& y) const {
    const Eigen::VectorXd D = gathered(D_);
    Eigen::VectorXd R = Eigen::VectorXd::Zero(R_.space().size);
    for_each_term(layout_, [&](Index r, Index d, Index i) { R[r] += y[i] * D[d]; });
    return R;
  }
  Eigen::VectorXd adjoint_in_D(const Eigen::VectorXd& y) const {
    const Eigen::VectorXd R = gathered(R_);
    Eigen::VectorXd D = Eigen::VectorXd::Zero(D_.space().size);
    for_each_term(layout_, [&](Index r, Index d, Index i) { D[d] += y[i] * R[r]; });
    return D;
  }

  static void expect_equal(const Vector& ours, const Eigen::VectorXd& direct) {
    EXPECT_LT((gathered(ours) - direct).norm(), 1e-13 * direct.norm());
  }

  AtomLayout layout_ = std::get<0>(GetParam());
  Space signal_ = Space::even(Communicator::world(), layout_.size());
  Convolution convolution_{layout_, signal_, std::get<1>(GetParam())};
  Vector R_ = gaussian(activation_space(convolution_), Stream(1));
  Vector D_ = gaussian(atom_space(convolution_), Stream(2));
  Vector y_ = gaussian(signal_, Stream(3));
  std::vector<Place> places_;
  std::vector<double> values_;
};

TEST_P(GroupConvolution, EqualsTheDefinitionInEitherFactor) {
  const auto in_R = operator_in_activations(convolution_, D_);
  const auto in_D = operator_in_atoms(convolution_, R_);
  const Eigen::VectorXd direct = convolved(gathered(D_));
  Vector x = y_.clone();
  in_R->apply(R_, x);
  expect_equal(x, direct);
  in_D->apply(D_, x);
  expect_equal(x, direct);

  Vector R = R_.clone();
  in_R->adjoint(y_, R);
  expect_equal(R, adjoint_in_R(gathered(y_)));
  Vector D = D_.clone();
  in_D->adjoint(y_, D);
  expect_equal(D, adjoint_in_D(gathered(y_)));
}

TEST_P(GroupConvolution, EqualsTheDefinitionOnASupport) {
  const PlaceSet support(layout_, signal_, places_);
  const Eigen::VectorXd D = gathered(D_);
  const std::span atoms(D.data(), D.size());
  std::vector<double> ours(places_.size());
  const auto expect_entries_of = [&](const Eigen::VectorXd& direct) {
    double error = 0;
    for (std::size_t i = 0; const auto [position, k] : places_)
      error += std::pow(ours[i++] - direct[position * layout_.atoms + k], 2);
    EXPECT_LT(std::sqrt(error), 1e-13 * direct.norm());
  };
  convolution_.correlate({layout_, signal_, y_.local()}, support, atoms, ours);
  expect_entries_of(adjoint_in_R(gathered(y_)));
  convolution_.gram({support, values_, atoms}, ours);
  expect_entries_of(adjoint_in_R(convolved(D)));
}

/// At the optimum, each atom's descent is a multiple of the atom, and zero unless that has
/// length 1.
TEST_P(GroupConvolution, GivesOptimalAtoms) {
  if (std::get<1>(GetParam())) return;
  const PlaceSet support(layout_, signal_, places_);
  for (const double strength : {0.01, 100.0}) {
    Vector y = y_.clone();
    scale(strength, y);
    std::vector<double> atoms(D_.space().size);
    for (int pass = 0; pass < 60; ++pass)
      atoms = best_atoms(convolution_, {layout_, signal_, y.local()}, {support, values_, atoms}, 0);
    const Eigen::VectorXd D = view(std::span(atoms));
    const Eigen::VectorXd descent = adjoint_in_D(gathered(y) - convolved(D));
    const double size = adjoint_in_D(gathered(y)).norm();
    for (Index first = 0; first < D.size(); first += layout_.taps()) {
      const auto atom = D.segment(first, layout_.taps());
      const auto push = descent.segment(first, layout_.taps());
      EXPECT_LT(atom.norm(), 1 + 1e-12);
      EXPECT_LT(push.norm() - push.dot(atom), 1e-6 * size);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(
    GroupLayouts, GroupConvolution,
    testing::Combine(testing::Values(AtomLayout{1, 7001, 1, 10, 2},  // several tiles
                                     AtomLayout{1, 2600, 1, 131, 3},
                                     AtomLayout{1, 40, 1, 33, 2},  // longer than a rank's share
                                     AtomLayout{1, 25, 1, 25, 1},  // one position
                                     AtomLayout{1, 2, 1, 1, 1},    // a rank with no share
                                     AtomLayout{71, 67, 5, 3, 2}, AtomLayout{9, 8, 7, 6, 3},
                                     AtomLayout{30, 6, 1, 6, 4}),  // stacked patches
                     testing::Values(Evaluation::sparse, Evaluation::direct, Evaluation::fourier,
                                     std::nullopt),
                     testing::Values(0.004, 1.0)));

TEST(ConvolutionCosts, ChooseEachEvaluationWhereItSuits) {
  const ConvolutionCosts short_atoms({1, 1000000, 1, 10, 1});
  const ConvolutionCosts long_atoms({1, 1000000, 1, 500, 1});
  EXPECT_EQ(short_atoms.cheapest(1000), Evaluation::sparse);
  EXPECT_EQ(long_atoms.cheapest(1000), Evaluation::sparse);
  EXPECT_EQ(short_atoms.cheapest(900000), Evaluation::direct);
  EXPECT_EQ(long_atoms.cheapest(900000), Evaluation::fourier);
}

}  // namespace
}  // namespace phaseline
