#pragma once

#include <filesystem>
#include <set>

#include "core/bookmark.hpp"
#include "core/settings.hpp"
#include "core/stopwatch.hpp"

namespace phaseline {

// The saved states of long trials: one HDF5 file each, which all ranks of a group write together.
// Vectors are stored whole, so a group of another size can go on.

/// The start of the names of a point's files, which end with the trial's number.
std::string state_prefix(const Settings& point);
/// The same, from the keys that identify the point.
std::string hash_state_prefix(const Settings& identifying_keys);

/// Each file's name, and the saves that it has seen.
std::map<std::string, Index> saved_states(const std::filesystem::path& folder);

struct StateStore {
  std::filesystem::path folder;
  /// A trial is worth saving once it has run this long.
  double checkpoint_seconds;
  /// The files that this job found there.
  std::set<std::string> found;
};

class TrialBookmark : public Bookmark {
 public:
  TrialBookmark(const StateStore& store, Communicator group, const std::string& prefix, Index trial)
      : store_(store), group_(std::move(group)), prefix_(prefix), trial_(trial) {}

  /// A damaged state is ignored with a warning, so the trial starts again.
  void load(const Listing& listing) override;
  /// A failure is a warning, and leaves the previous state in place.
  void save(const Listing& listing) override;
  Need need() const override;
  /// What the trial took in earlier jobs.
  double earlier_seconds() const { return earlier_seconds_; }

 private:
  std::string name() const;
  void write_state(const Listing& listing);

  const StateStore& store_;
  Communicator group_;
  const std::string& prefix_;
  Index trial_;
  Stopwatch clock_;
  double earlier_seconds_ = 0;
  Index saves_ = 0;
  bool has_save_failed_ = false;
  double next_save_ = 30 * store_.checkpoint_seconds;
};

}  // namespace phaseline
