#include "sweep/store.hpp"

#include "support/fixtures.hpp"

namespace phaseline {
namespace {

class StoredLedger : public testing::Test {
 protected:
  void SetUp() override {
    Ledger::Point& point = ledger[ledger.find_or_add(settings_of(10, 5, 1))];
    point.planned = 100;
    point.trials.extend(100);
  }

  void finish(Index trial, const Record& record) {
    ledger[0].trials.set(trial, record);
    store.checkpoint(ledger, {{0, {trial, 1}}});
  }

  const Record good{
      Status::ok,
      std::vector<double>(experiments().make(settings_of(10, 5, 1))->quantities().size(), 1)};
  Scratch scratch;
  Store store{scratch / "result.h5"};
  Ledger ledger;
};

TEST_F(StoredLedger, BoundsItsCheckpointsAndLosesNothing) {
  constexpr Index count = Store::most_checkpoints + 10;
  ledger[0].planned = count + 30;
  ledger[0].trials.extend(count + 30);
  for (Index trial = 0; trial < count; ++trial) {
    finish(trial, good);
    ASSERT_LE(store.paths().checkpoints().size(), Store::most_checkpoints);
  }
  const Ledger loaded = load_stored(store.paths()).ledger;
  EXPECT_EQ(loaded[0].trials.finished(), count);
  EXPECT_EQ(trial_count(loaded.outstanding()), 30);
}

TEST_F(StoredLedger, AFailedPeriodicMergeLeavesTheTrialsInCheckpoints) {
  create_directory(store.paths().result());  // a file cannot be renamed onto it
  finish(0, good);                           // the first checkpoint is followed by a merge
  finish(1, good);
  remove(store.paths().result());
  EXPECT_EQ(load_stored(store.paths()).ledger[0].trials.finished(), 2);
}

TEST_F(StoredLedger, KeepsTrialsPastAGapWhenFewerAreAskedFor) {
  finish(0, good);
  finish(90, good);
  ledger[0].planned = 1;
  store.merge(ledger);
  const Ledger loaded = load_stored(store.paths()).ledger;
  EXPECT_EQ(loaded[0].trials.status()[90], Status::ok);
  EXPECT_TRUE(loaded.outstanding().empty());
}

TEST_F(StoredLedger, ACrashKeepsItsMessageUntilARetryReplacesIt) {
  finish(3, {.status = Status::crashed, .values = {}, .message = "out of memory"});
  store.merge(ledger);
  Ledger loaded = load_stored(store.paths()).ledger;
  EXPECT_EQ(loaded[0].trials.messages().at(3), "out of memory");
  EXPECT_EQ(trial_count(loaded.outstanding()), 100);

  finish(3, good);
  loaded = load_stored(store.paths()).ledger;
  EXPECT_TRUE(loaded[0].trials.messages().empty());
  EXPECT_EQ(trial_count(loaded.outstanding()), 99);
}

}  // namespace
}  // namespace phaseline
