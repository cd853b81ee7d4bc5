#include "core/random.hpp"

#include <gtest/gtest.h>

#include <boost/math/distributions/students_t.hpp>
#include <map>
#include <numbers>
#include <numeric>

#include "core/permutation.hpp"
#include "core/philox.hpp"
#include "formulas/normal.hpp"

namespace phaseline {
namespace {

std::array<std::uint32_t, 4> block(std::array<std::uint64_t, 4> counter, std::uint64_t key) {
  std::array<std::uint32_t, 4> words{};
  std::ranges::copy(philox(counter, key), words.begin());
  return words;
}

/// Kolmogorov's statistic, which exceeds 1.95 once in a thousand.
template <class Cdf>
double kolmogorov(std::vector<double> sample, Cdf cdf) {
  std::ranges::sort(sample);
  const auto n = static_cast<double>(sample.size());
  double gap = 0;
  for (std::size_t i = 0; i < sample.size(); ++i) {
    gap = std::max(gap, std::abs(cdf(sample[i]) - (static_cast<double>(i) + 0.5) / n));
  }
  return gap * std::sqrt(n);
}

TEST(Philox, MatchesTheKnownAnswersOfRandom123) {
  using Words = std::array<std::uint32_t, 4>;
  EXPECT_EQ(block({}, 0), (Words{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));
  EXPECT_EQ(block({0xffffffff, 0xffffffff, 0xffffffff, 0xffffffff}, ~std::uint64_t{0}),
            (Words{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}));
}

TEST(Stream, VectorisedWordsAreScalarPhilox) {
  constexpr std::uint64_t chunk = std::uint64_t{5} << 32;
  std::array<std::uint32_t, 64> words{};
  Stream(0x1234567890).words(64 * chunk, words);
  for (std::uint64_t i = 0; i < 64; ++i) {
    const std::uint64_t counter = 16 * chunk + i % 16;
    EXPECT_EQ(words[i], block({counter, counter >> 32, 0, 0}, 0x1234567890)[i / 16]);
  }
}

TEST(Stream, NormalsMatchBoxMullerFromTheCLibrary) {
  std::vector<std::uint32_t> words(6400);
  std::vector<double> normals(words.size());
  Stream(3).words(0, words);
  Stream(3).normal(0, normals);
  for (std::size_t i = 0; i < words.size(); i += i % 64 == 31 ? 33 : 1) {
    const double radius = std::sqrt(-2 * std::log((words[i] + 0.5) * 0x1p-32));
    const double angle = ((words[i + 32] >> 2) + 0.5) * 0x1p-30 * std::numbers::pi / 2;
    EXPECT_NEAR(std::abs(normals[i]), radius * std::cos(angle), 1e-12);
    EXPECT_NEAR(std::abs(normals[i + 32]), radius * std::sin(angle), 1e-12);
  }
}

TEST(Stream, EntriesDoNotDependOnThePieces) {
  std::vector<double> whole(1500);
  std::vector<double> pieces(whole.size());
  Stream(1).student_t(7, whole, 3);
  for (Index first = 0, length = 1; first < 1500; first += length, length += 13) {
    Stream(1).student_t(7 + first, std::span(pieces).subspan(first, std::min(length, 1500 - first)),
                        3);
  }
  EXPECT_EQ(whole, pieces);
}

TEST(Stream, FollowsItsDistributions) {
  std::vector<double> sample(200'000);
  Stream(1).normal(0, sample);
  EXPECT_LT(kolmogorov(sample, [](double x) { return normal_tail(-x); }), 1.95);
  Stream(2).uniform(0, sample);
  EXPECT_LT(kolmogorov(sample, [](double x) { return x; }), 1.95);
  for (const double dof : {1.0, 5.0}) {
    Stream(3).student_t(0, sample, dof);
    EXPECT_LT(kolmogorov(sample, [&](double x) { return cdf(boost::math::students_t(dof), x); }),
              1.95);
  }
}

TEST(Stream, ForksAndPairsAreUncorrelated) {
  std::vector<double> a(100'000);
  std::vector<double> b(a.size());
  const double limit = 4 * std::sqrt(1e5);
  Stream(1).fork(0).normal(0, a);
  Stream(1).fork(1).normal(0, b);
  EXPECT_LT(std::abs(std::inner_product(a.begin(), a.end(), b.begin(), 0.0)), limit);
  EXPECT_LT(std::abs(std::inner_product(a.begin() + 32, a.end(), a.begin(), 0.0)), limit);
}

TEST(Permutation, IsOneToOne) {
  for (const Index size : {1, 2, 17, 256, 257, 1000, 65'537}) {
    std::vector<std::uint32_t> positions(size);
    Permutation(size, Stream(size)).positions(0, positions);
    std::ranges::sort(positions);
    for (Index i = 0; i < size; ++i) ASSERT_EQ(positions[i], i);
  }
}

TEST(Permutation, MakesAllOrdersOfFourEquallyLikely) {
  std::map<std::array<std::uint32_t, 4>, double> counts;
  for (Index draw = 0; draw < 24'000; ++draw) {
    std::array<std::uint32_t, 4> positions{};
    Permutation(4, Stream(1).fork(draw)).positions(0, positions);
    ++counts[positions];
  }
  double chi_square = 0;
  for (const auto& [order, count] : counts) chi_square += std::pow(count - 1000, 2) / 1000;
  EXPECT_EQ(counts.size(), 24);
  EXPECT_LT(chi_square, 49.7);  // the 99.9% point for 23 degrees of freedom
}

TEST(Permutation, ChoosesNeighboursAsOftenAsChanceDoes) {
  constexpr Index size = 1 << 20;
  std::vector<std::uint32_t> positions(size);
  Permutation(size, Stream(9)).positions(0, positions);
  for (const Index lag : {1, 2, 1024, 2048}) {
    Index both = 0;
    for (Index i = 0; i < size; ++i) {
      both += positions[i] < size / 2 && positions[(i + lag) % size] < size / 2 ? 1 : 0;
    }
    EXPECT_NEAR(both, size / 4.0, 4 * std::sqrt(size / 16.0));
  }
}

}  // namespace
}  // namespace phaseline
