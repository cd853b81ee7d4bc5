#include "sweep/trial_states.hpp"

#include <gtest/gtest.h>

#include <numeric>

#include "support/fixtures.hpp"

namespace phaseline {
namespace {

/// Saves a vector in which every real is its own index, and loads it into zeros.
void expect_state_round_trip(Index reals_per_rank, Field field) {
  const Communicator group = Communicator::world();
  const Scratch scratch;
  const std::string prefix = "point-";
  const StateStore store{group.broadcast(scratch / "trials"), 1, {"point-0.h5"}};
  Vector vector(Space::even(group, reals_per_rank / reals_per_entry(field) * group.size(), field));
  const Listing listing = [&](State& state) { state.keep(vector); };
  const auto first_index = static_cast<double>(vector.space().local_reals().first);
  std::iota(vector.local().begin(), vector.local().end(), first_index);
  TrialBookmark(store, group, prefix, 0).save(listing);

  std::ranges::fill(vector.local(), 0);
  TrialBookmark(store, group, prefix, 0).load(listing);
  Index mismatch_count = 0;
  for (double expected = first_index; const double value : vector.local())
    mismatch_count += value == expected++ ? 0 : 1;
  EXPECT_EQ(mismatch_count, 0);
  group.barrier();  // before the root removes the directory
}

TEST(GroupTrialState, RoundTripsOverSeveralChecksumBlocks) {
  expect_state_round_trip(200'002, Field::complex);
}

// This needs 2.1 GiB of memory and of disk for each rank. Run it with
//   mpirun -n 2 build/tests/unit_tests --gtest_also_run_disabled_tests --gtest_filter='*Over2GiB*'
TEST(GroupTrialState, DISABLED_RoundTripsOver2GiBPerRank) {
  expect_state_round_trip((Index{1} << 28) + 1'000'001, Field::real);
}

}  // namespace
}  // namespace phaseline
