#pragma once

#include <filesystem>
#include <set>

#include "core/stopwatch.hpp"
#include "io/file_lock.hpp"
#include "sweep/ledger.hpp"
#include "sweep/output_paths.hpp"
#include "sweep/summary.hpp"

namespace phaseline {

struct StoredStudy {
  Ledger ledger;
  /// Of all code that has contributed, and of the code that wrote last.
  std::set<std::string> code_versions;
  std::string last_code_version;
  /// The trials that the latest run had under way at a time.
  Index workers = 1;
};

/// Reads the result and its checkpoints, also while a job is writing them. Empty if there are
/// none. A damaged checkpoint is skipped with a warning, so its trials run again. Throws InputError
/// for a damaged result, or a foreign file.
StoredStudy load_stored(const StorePaths& paths);

/// The one writer of a study's files. Each file appears whole or not at all, and a checkpoint goes
/// only after the result holds its trials.
class Store {
 public:
  /// Each merge rewrites all rows, so a low limit would make a long run quadratic. For the same
  /// reason, checkpoints of `array_buffer_bytes` or more do not count.
  static constexpr int most_checkpoints = 500;
  /// A checkpoint is due once this many bytes of traces and images are in memory.
  static constexpr Index array_buffer_bytes = Index{16} << 20;
  /// Workers wait for the coordinator during a merge, so that must stay a small share of the time.
  static double pause_after_merge(double seconds) { return std::max(20.0, 500 * seconds); }

  /// Throws InputError if the place cannot be written, or another job is writing there.
  /// Checkpoints may fail for `retry_seconds` in a row before `checkpoint` throws.
  explicit Store(const std::filesystem::path& output, double retry_seconds = 0);

  const StorePaths& paths() const { return paths_; }
  /// Root attributes for the result.
  void describe(Row provenance) { provenance_ = std::move(provenance); }

  /// Stores these trials, and those of earlier calls that failed. A failure is a warning, until it
  /// has lasted too long or too many arrays wait in memory. Every so often it merges too, to bound
  /// the number of files, and to show analysis a running study.
  void checkpoint(Ledger& ledger, const std::vector<Stretch>& stretches);
  /// Returns true if the latest checkpoint failed, so that another is needed.
  bool has_unsaved_trials() const { return !unsaved_.empty(); }
  /// Writes the whole result, and removes the checkpoints.
  Summary merge(Ledger& ledger);
  void discard_checkpoints();
  /// Removes the saved states of all trials but those that the ledger still lacks.
  void discard_states(const Ledger& ledger) const;

 private:
  /// Returns false after a failure that can be retried.
  bool try_write_checkpoint(Ledger& ledger, Index array_bytes);
  void try_merge(Ledger& ledger);

  StorePaths paths_;
  FileLock lock_;
  double retry_seconds_;
  Row provenance_;
  std::vector<Stretch> unsaved_;
  /// Runs from the first of the consecutive failures of checkpoints.
  std::optional<Stopwatch> failure_clock_;
  int checkpoints_ = 0;
  int small_checkpoints_ = 0;
  Stopwatch clock_;
  double next_merge_ = 0;
};

}  // namespace phaseline
