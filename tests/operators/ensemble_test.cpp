#include <bit>

#include "io/grid.hpp"
#include "io/hdf5.hpp"
#include "problems/problem.hpp"
#include "support/fixtures.hpp"

namespace phaseline {
namespace {

/// Runs over sizes that ranks do not divide, primes, shapes, both fields and the operator's
/// options.
class EveryOperator : public testing::TestWithParam<std::string> {
 protected:
  static std::vector<Settings> file_cases() {
    static const Scratch scratch;
    std::vector<Settings> all;
    for (const Field field : {Field::real, Field::complex}) {
      const auto element = field == Field::real ? hdf5::Element::real : hdf5::Element::complex;
      const auto dense = scratch / fmt::format("dense{}.h5", reals_per_entry(field));
      const auto sparse = scratch / fmt::format("sparse{}.h5", reals_per_entry(field));
      const Vector values = gaussian(Space::even(Communicator::self(), 20, field), Stream(1));
      hdf5::File::create(dense)
          .create_dataset("A", element, {4, 5})
          .write({{0, 4}, {0, 5}}, values.local());
      {
        const hdf5::File file = hdf5::File::create(sparse);
        file.write("A/shape", hdf5::Element::integer, std::array{4.0, 5.0});
        file.write("A/column_starts", hdf5::Element::integer,
                   std::array{0.0, 2.0, 2.0, 3.0, 5.0, 6.0});
        file.write("A/rows", hdf5::Element::integer, std::array{0.0, 3.0, 1.0, 1.0, 2.0, 0.0});
        file.create_dataset("A/values", element, {6})
            .write({{0, 6}}, values.local().first(6 * reals_per_entry(field)));
      }
      for (const auto& path : {dense, sparse})
        all.push_back(
            settings_of(5, 4, 1, "operator.name = file\noperator.path = " + path.string()));
    }
    return all;
  }

  static std::string every_option(const std::string& name) {
    std::string input;
    for (const Key& key :
         std::ranges::find(ensembles().family().declarations, name, &Declaration::name)->keys) {
      if (key.type == Key::Type::flag) input += "operator." + key.name + " = false, true\n";
      if (key.name == "correlation") input += "operator.correlation = 0.5\n";
      if (key.name == "pattern") input += "operator.pattern = uniform, variable_density\n";
      if (key.name == "hole") input += "operator.hole = random, middle\n";
      if (key.name == "values") input += "operator.values = ones, gaussian\n";
    }
    return input;
  }

  static std::vector<Settings> cases() {
    const std::string& name = GetParam();
    std::vector<Settings> all;
    if (name == "file") return file_cases();
    if (name == "spikes_hadamard")
      return {settings_of(2, 1, 1, "operator.name = " + name),
              settings_of(64, 32, 1, "operator.name = " + name)};
    if (name == "barrier")
      return {settings_of(2, 1, 1, "operator.name = barrier\noperator.digits = 1"),
              settings_of(22, 21, 1, "operator.name = barrier")};
    if (name == "downsampling")
      return {settings_of(12, 4, 1, "operator.name = downsampling\noperator.factor = 3"),
              shaped("operator.name = downsampling\nproblem.shape = 6x8\nproblem.m = 12")};
    for (const std::string shape :
         {"1", "2", "13", "35", "64", "90", "512", "5x7", "8x4", "3x4x5", "2x8x4"}) {
      const auto N = static_cast<Index>(formula_value("shape", shape));
      if ((name == "hadamard" || name == "walsh") && !std::has_single_bit(static_cast<unsigned>(N)))
        continue;
      const std::string input = fmt::format(
          "experiment = recovery\nproblem.shape = {}\nproblem.k = 1\nproblem.m = N{}\n"
          "operator.name = {}\nsignal.complex = false, true\n",
          shape, name == "identity" || name == "blur" ? "" : ", ceil(N/3)", name);
      for (const GridPoint& point : study_of(input + every_option(name)).points)
        all.push_back(point.settings);
    }
    if (name == "coded_diffraction")
      all.push_back(
          shaped("operator.name = coded_diffraction\nproblem.shape = 5x6\nproblem.m = 71"));
    if (name == "fourier" || name == "walsh")
      all.push_back(
          shaped("operator.pattern = multilevel\nproblem.shape = 16x8\nproblem.m = "
                 "50\nproblem.levels = 2\noperator.name = " +
                 name));
    return all;
  }

  static Settings shaped(const std::string& lines) {
    return study_of("experiment = recovery\nproblem.k = 1\n" + lines).points.front().settings;
  }
};

TEST_P(EveryOperator, AgreesWithItsAdjointAndItsTraits) {
  for (const Settings& settings : cases()) {
    SCOPED_TRACE(settings.serialize());
    Problem problem(settings);
    const Operator& A = problem.draw_operator(Communicator::world(), {1});
    const Vector u = gaussian(A.domain(), Stream(1));
    const Vector v = gaussian(A.range(), Stream(2));
    Vector image(A.range());
    Vector preimage(A.domain());
    A.apply(u, image);
    A.adjoint(v, preimage);
    EXPECT_NEAR(dot(image, v), dot(u, preimage), 1e-13 * norm(image) * norm(v));
    EXPECT_EQ(A.calls(), 2);
    EXPECT_EQ(A.range().size, problem.m());
    EXPECT_EQ(A.range().field, problem.operator_traits().field);
    if (problem.operator_traits().orthonormal_rows) {
      EXPECT_LT((Observation{A, v}.misfit(preimage)), 1e-12);
    }
  }
}

TEST_P(EveryOperator, EqualsItsExplicitMatrixOnOneRank) {
  for (const Settings& settings : cases()) {
    SCOPED_TRACE(settings.serialize());
    Problem spread(settings);
    Problem alone(settings);
    const Operator& A = spread.draw_operator(Communicator::world(), {1});
    const Operator& whole = alone.draw_operator(Communicator::self(), {1});
    Buffer scratch;
    Buffer unused;
    const auto matrix = whole.columns(scratch);
    A.columns(unused);  // the implicit Gaussian must be asked the same questions

    Vector y(A.range());
    A.apply(gaussian(A.domain(), Stream(3)), y);
    const Vector x = gaussian(whole.domain(), Stream(3));
    const auto entry = [](std::span<const double> reals, Field field, Index i) {
      return field == Field::complex ? as_entries<Complex>(reals)[i] : Complex(reals[i]);
    };
    for (Index i = 0; i < A.range().local.count; ++i) {
      Complex sum = 0;
      for (Index j = 0; j < alone.N(); ++j) {
        sum += entry(matrix, A.range().field, j * alone.m() + A.range().local.first + i) *
               entry(x.local(), A.domain().field, j);
      }
      EXPECT_LT(std::abs(sum - entry(y.local(), A.range().field, i)), 1e-9);
    }
  }
}

TEST(GroupTransforms, AgreeWithOneRankAtSizesThatUseSharedMemory) {
  for (const std::string lines :
       {"operator.name = dct", "operator.name = fourier", "operator.name = hadamard"}) {
    const Settings settings = settings_of(1 << 18, 100'001, 1, lines);
    const auto normal_product = [](const Operator& A) {
      Vector x = gaussian(A.domain(), Stream(1));
      Vector y(A.range());
      A.apply(x, y);
      A.adjoint(y, x);
      return x;
    };
    Problem spread(settings);
    Problem alone(settings);
    const Vector part = normal_product(spread.draw_operator(Communicator::world(), {1}));
    const Vector whole = normal_product(alone.draw_operator(Communicator::self(), {1}));
    EXPECT_TRUE(std::ranges::equal(
        part.local(), whole.local().subspan(part.space().local.first, part.local().size())))
        << lines;
  }
}

INSTANTIATE_TEST_SUITE_P(Group, EveryOperator, testing::ValuesIn(names_in(ensembles().family())),
                         [](const auto& info) { return info.param; });

/// The mean of a_j'a_(j + lag).
double column_product(const std::string& lines, Index lag) {
  constexpr Index m = 100;
  Problem problem(settings_of(2000, m, 1, lines));
  Buffer scratch;
  const auto entries = problem.draw_operator(Communicator::self(), {1}).columns(scratch);
  double sum = 0;
  for (std::size_t i = lag * m; i < entries.size(); ++i) sum += entries[i] * entries[i - lag * m];
  return sum / static_cast<double>(2000 - lag);
}

TEST(DenseEnsembles, HaveTheStatedVarianceAndCorrelation) {
  for (const std::string name : {"gaussian", "rademacher", "uniform", "student_t", "spherical"}) {
    const std::string lines = "operator.name = " + name + "\noperator.correlation = -0.6";
    EXPECT_NEAR(column_product(lines, 0), 1, 0.03) << name;
    EXPECT_NEAR(column_product(lines, 1), -0.6, 0.03) << name;
    EXPECT_NEAR(column_product(lines, 2), 0.36, 0.03) << name;
  }
}

TEST(ImplicitGaussian, KeepsItsAnswersAndStopsAtItsBudget) {
  Problem problem(
      settings_of(300, 100, 1, "operator.name = gaussian_implicit\noperator.max_products = 3"));
  const Operator& A = problem.draw_operator(Communicator::self(), {1});
  const Vector x = gaussian(A.domain(), Stream(1));
  Vector y(A.range());
  Vector z(A.domain());
  A.apply(x, y);
  A.adjoint(y, z);
  EXPECT_LT((Observation{A, y}.misfit(x)), 1e-14);
  A.apply(z, y);
  EXPECT_THROW(A.adjoint(y, z), OutOfProducts);
}

TEST(ImplicitGaussian, HasTheMomentsOfAGaussianMatrixUnderAdaptiveQueries) {
  // For unit x, E |A'A x|^2 = 1 + (N + 1) / m.
  Problem problem(settings_of(6, 3, 1, "operator.name = gaussian_implicit"));
  constexpr int draws = 20'000;
  double sum = 0;
  for (int draw = 0; draw < draws; ++draw) {
    const Operator& A = problem.draw_operator(Communicator::self(), {draw});
    Vector x(A.domain());
    Vector y(A.range());
    x.local()[0] = 1;
    A.apply(x, y);
    A.adjoint(y, x);
    sum += dot(x, x);
  }
  EXPECT_NEAR(sum / draws, 1 + 7.0 / 3, 0.12);
}

TEST(GroupHaar, HasOrthonormalRowsEvenWhenBadlyConditioned) {
  Problem problem(
      settings_of(60, 60, 1, "operator.name = haar\noperator.correlation = 0.99999999999"));
  const Operator& A = problem.draw_operator(Communicator::world(), {1});
  const Vector v = gaussian(A.range(), Stream(1));
  Vector lifted(A.domain());
  Vector back(A.range());
  A.adjoint(v, lifted);
  A.apply(lifted, back);
  axpy(-1, v, back);
  EXPECT_LT(norm(back), 1e-12 * norm(v));
}

}  // namespace
}  // namespace phaseline
