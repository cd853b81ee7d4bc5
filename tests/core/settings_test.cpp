#include "core/settings.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "core/vector.hpp"

namespace phaseline {
namespace {

TEST(Settings, SurviveSerialisationWithTheirTypes) {
  Settings settings;
  settings.set("a.whole", Index{3});
  settings.set("a.real", 3.0);
  settings.set("a.tiny", -1.2345678901234567e-300);
  settings.set("a.text", "a \"b\" = \\ 3\n4");
  settings.set("a.digits", "12");
  EXPECT_EQ(Settings::parse(settings.serialize()), settings);
}

TEST(GroupVector, NormsSeeWritesToLocalEntries) {
  Vector v(Space::even(Communicator::world(), 2));  // leaves a third rank empty
  const std::span entries = v.local();
  EXPECT_EQ(norm_1(v), 0);
  std::ranges::fill(entries, -3);
  EXPECT_EQ(norm_1(v), 6);
  EXPECT_EQ(norm_max(v), 3);
  EXPECT_DOUBLE_EQ(norm(v), std::sqrt(18));
}

}  // namespace
}  // namespace phaseline
