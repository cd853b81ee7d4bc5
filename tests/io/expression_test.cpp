#include "io/expression.hpp"

#include <gtest/gtest.h>

#include "core/errors.hpp"
#include "core/random.hpp"

namespace phaseline {
namespace {

using Numbers = std::vector<double>;

Numbers numbers(const std::string& text) {
  Numbers values;
  for (const Formula& formula : parse_numbers(text, 100)) {
    values.push_back(formula.evaluate([](const std::string&) { return 400.0; }));
  }
  return values;
}

TEST(Expression, FollowsTheUsualPrecedence) {
  EXPECT_EQ(numbers("2^3^2, -2^2, 2^-1, 8/4/2, 1-2-3, 2*(3+4)"),
            (Numbers{512, -4, 0.5, 1, -4, 14}));
  EXPECT_EQ(numbers("1e6, 0.1*N^0.5, log2(8),"), (Numbers{1e6, 2, 3}));
}

TEST(Expression, ExpandsProgressions) {
  EXPECT_EQ(numbers("7, linspace(0, N, 3), geomspace(1, 16, 3)"),
            (Numbers{7, 0, 200, 400, 1, 4, 16}));
  EXPECT_EQ(numbers("linspace(-0.1, 0.2, 4)")[1], 0);
}

TEST(Expression, RefusesMalformedText) {
  for (const char* text : {"", "1 2", "1,,2", "(1", "2^", "linspace(0, 1)", "linspace(0, 1, 101)",
                           "linspace(0, 1, 2.5)", "geomspace(0, 1, 3)", "sin(1)", "50%"}) {
    EXPECT_THROW(numbers(text), InputError) << text;
  }
  EXPECT_THROW(numbers(std::string(100'000, '(')), InputError);
}

TEST(Expression, AnyTextGivesNumbersOrAnInputError) {
  const std::array pieces{"1", ".5", "e", "N", "(",         ")",   ",",
                          "^", "-",  "*", " ", "linspace(", "\xff"};
  int accepted = 0;
  for (int run = 0; run < 20'000; ++run) {
    std::vector<std::uint32_t> words(1 + run % 9);
    Stream(run).words(0, words);
    std::string text;
    for (const std::uint32_t word : words) text += pieces[word % pieces.size()];
    try {
      accepted += numbers(text).empty() ? 0 : 1;
    } catch (const InputError&) {
      continue;
    }
  }
  EXPECT_GT(accepted, 500);
}

}  // namespace
}  // namespace phaseline
