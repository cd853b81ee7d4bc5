#include <gtest/gtest.h>

#include <deque>
#include "experiments/experiment.hpp"
#include "support/fixtures.hpp"

namespace phaseline {
namespace {

/// Saves once, at a given step, into memory.
class MemoryBookmark : public Bookmark, State {
 public:
  explicit MemoryBookmark(Index step) : step_(step) {}

  bool has_saved() const { return !parts_.empty(); }
  /// Of the latest run.
  Index steps() const { return steps_; }

  void load(const Listing& listing) override {
    loads_ = has_saved();
    steps_ = 0;
    if (loads_) listing(*this);
  }
  void save(const Listing& listing) override { listing(*this); }
  Need need() const override { return steps_++ == step_ && !loads_ ? Need::now : Need::none; }

 private:
  void keep_vector(Vector& vector) override {
    std::vector<double> values(vector.local().begin(), vector.local().end());
    keep_numbers(values);
    std::ranges::copy(values, vector.local().begin());
  }
  void keep_numbers(std::vector<double>& numbers) override {
    if (!loads_) return parts_.push_back(numbers);
    numbers = parts_.front();
    parts_.pop_front();
  }

  Index step_;
  mutable Index steps_ = 0;
  bool loads_ = false;
  std::deque<std::vector<double>> parts_;
};

class EveryLongTrial : public testing::TestWithParam<std::string> {};

TEST_P(EveryLongTrial, GoesOnFromItsStateToTheSameBits) {
  const Settings settings =
      study_of("problem.N = 256\nproblem.m = 128\noperator.name = dct\n" + GetParam())
          .points.front()
          .settings;
  for (const Index step : {1, 2, 9, 31}) {
    MemoryBookmark bookmark(step);
    const auto run = [&] {
      const auto experiment = make_experiment(settings, Communicator::world().size());
      experiment->use(&bookmark);
      Record record = experiment->trial(Communicator::world(), {1}, nullptr);
      for (std::size_t i = 0; const Quantity& quantity : experiment->quantities()) {
        if (double& value = record.values[i++];
            quantity.name == "solver_seconds" || std::isnan(value))
          value = -1;
      }
      return record;
    };
    const Record whole = run();
    const Index all_steps = bookmark.steps();
    if (step > 2 && !bookmark.has_saved()) break;
    ASSERT_TRUE(bookmark.has_saved());
    const Record resumed = run();
    EXPECT_EQ(bookmark.steps(), all_steps - step);
    EXPECT_EQ(resumed.status, whole.status);
    EXPECT_EQ(resumed.values, whole.values);
    EXPECT_EQ(resumed.trace, whole.trace);
  }
}

std::vector<std::string> long_trials() {
  std::vector<std::string> all{
      "experiment = transition\ntransition.method = search\ntransition.resolution = 8",
      "experiment = generalization\nproblem.k = 2\ntrain.steps = 40\nnetwork.hidden = "
      "8\ntrain.samples = 100\ntrain.validation = 10"};
  for (const char* solver :
       {"basis_pursuit\nsolver.method = first_order", "amp", "vamp", "irls", "admm",
        "fista\nsolver.continuation = true", "chambolle_pock", "ista\nproblem.wavelet = db2", "iht",
        "niht", "htp", "cosamp", "subspace_pursuit", "binary_iht\nlink.name = sign",
        "sparta\nlink.name = magnitude"}) {
    all.push_back(
        fmt::format("experiment = recovery\nrecovery.trace = true\nproblem.k = "
                    "40\nsignal.amplitude = gaussian\nsolver.max_iterations = 40\nsolver.name = {}",
                    solver));
  }
  all.emplace_back("experiment = recovery\nproblem.k = 20\nsolver.name = firenet");
  return all;
}

INSTANTIATE_TEST_SUITE_P(Group, EveryLongTrial, testing::ValuesIn(long_trials()));

}  // namespace
}  // namespace phaseline
