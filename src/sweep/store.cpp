#include "sweep/store.hpp"

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <charconv>

#include "core/stop.hpp"
#include "io/atomic_file.hpp"
#include "sweep/kept_arrays.hpp"
#include "sweep/result_file.hpp"
#include "sweep/trial_states.hpp"

namespace phaseline {

namespace fs = std::filesystem;

namespace {

void add_file(const fs::path& path, StoredStudy& stored) {
  const ResultReader reader(path);
  reader.read_into(stored.ledger);
  stored.last_code_version = reader.file().text_attribute("code_version");
  stored.code_versions.insert(stored.last_code_version);
  if (const hdf5::File& file = reader.file(); file.has_attribute("ranks_per_trial"))
    stored.workers = file.integer_attribute("ranks") /
                     std::max<Index>(1, file.integer_attribute("ranks_per_trial"));
  if (reader.file().has_attribute("all_code_versions")) {
    std::vector<std::string> versions;
    boost::split(versions, reader.file().text_attribute("all_code_versions"), boost::is_space());
    stored.code_versions.insert(versions.begin(), versions.end());
  }
}

std::optional<FileVersion> find_version(const fs::path& path) {
  try {
    return get_file_version(path);
  } catch (const SystemError&) {
    return std::nullopt;
  }
}

/// Returns false if a running job replaced or removed the file meanwhile. With `can_retry`, so it
/// does for ESTALE, which is how an NFS client learns that another client has done so.
bool try_add_file(const fs::path& path, bool is_result, bool can_retry, StoredStudy& stored) {
  const std::optional<FileVersion> version = find_version(path);
  try {
    add_file(path, stored);
    return true;
  } catch (const std::exception& error) {
    const auto* system_error = dynamic_cast<const SystemError*>(&error);
    const bool is_stale = system_error != nullptr && system_error->get_error_number() == ESTALE;
    if (can_retry && (is_stale || !version || find_version(path) != version)) return false;
    // The contents may be intact, so the message must not suggest removing them.
    if (system_error != nullptr)
      throw InputError("cannot read {}: {}", path.string(), error.what());
    // This error comes from opening the file, so none of its trials has been added.
    if (!is_result && dynamic_cast<const DamagedFileError*>(&error) != nullptr) {
      print_warning(fmt::format("{} is damaged, so its trials will run again", path.string()));
      return true;
    }
    throw InputError("cannot read {}: {}; {}", path.string(), error.what(),
                     is_result ? "to run a study there, move it away or use --overwrite"
                               : "remove it, and its trials will run again");
  }
}

}  // namespace

StoredStudy load_stored(const StorePaths& paths) {
  constexpr int max_attempts = 20;
  for (int attempt = 1;; ++attempt) {
    // A checkpoint that vanishes after this listing is in a newer result, so start again.
    std::vector<fs::path> files = paths.checkpoints();
    if (std::error_code failure; exists(paths.result(), failure) || failure) {
      files.insert(files.begin(), paths.result());
    }
    StoredStudy stored;
    const auto add = [&](const fs::path& file) {
      return try_add_file(file, file == paths.result(), attempt < max_attempts, stored);
    };
    if (std::ranges::all_of(files, add)) return stored;
    std::this_thread::sleep_for(std::chrono::milliseconds(10 * attempt));
  }
}

Store::Store(const fs::path& output, double retry_seconds)
    : paths_(output), lock_(paths_.lock(), output.string()), retry_seconds_(retry_seconds) {
  remove_scratch_files(paths_.folder());
}

void Store::checkpoint(Ledger& ledger, const std::vector<Stretch>& stretches) {
  unsaved_.insert(unsaved_.end(), stretches.begin(), stretches.end());
  if (unsaved_.empty()) return;
  lock_.verify_ownership();
  const Index array_bytes = count_array_bytes_in_memory(ledger, unsaved_);
  if (!try_write_checkpoint(ledger, array_bytes)) return;
  if (array_bytes < array_buffer_bytes) ++small_checkpoints_;
  // After TERM the ranks have a fraction of a second, which the workers' last reports need.
  if (stop_requested()) return;
  if (small_checkpoints_ >= most_checkpoints || clock_.seconds() > next_merge_) try_merge(ledger);
}

bool Store::try_write_checkpoint(Ledger& ledger, Index array_bytes) {
  const fs::path path = paths_.folder() / fmt::format("{:03}.h5", checkpoints_);
  try {
    const std::uint64_t hash =
        write_atomically(path, make_scratch_path(paths_.folder()),
                         [&](const hdf5::File& file) { write_checkpoint(file, ledger, unsaved_); });
    relocate_kept_arrays(ledger, unsaved_, {path, hash});
  } catch (const Error& error) {
    const bool is_first_failure = !failure_clock_;
    if (is_first_failure) failure_clock_.emplace();
    // A job that can store nothing would waste the rest of its allocation.
    if (failure_clock_->seconds() >= retry_seconds_ || array_bytes > 16 * array_buffer_bytes) throw;
    if (is_first_failure) {
      print_warning(fmt::format("{}; the run continues, and retries for up to {:.0f} s",
                                error.what(), retry_seconds_));
    }
    return false;
  }
  unsaved_.clear();
  failure_clock_.reset();
  ++checkpoints_;
  return true;
}

void Store::try_merge(Ledger& ledger) {
  const Stopwatch duration;
  try {
    merge(ledger);
  } catch (const std::runtime_error& error) {
    print_warning(
        fmt::format("{}; the run continues, and its trials are in checkpoints", error.what()));
    small_checkpoints_ = 0;
    next_merge_ = clock_.seconds() + pause_after_merge(duration.seconds());
  }
}

Summary Store::merge(Ledger& ledger) {
  const double began = clock_.seconds();
  lock_.verify_ownership();
  Summary summary = summarize(ledger);
  const std::uint64_t hash = write_atomically(paths_.result(), make_scratch_path(paths_.folder()),
                                              [&](const hdf5::File& file) {
                                                write_result(file, ledger, summary);
                                                for (const auto& [name, value] : provenance_)
                                                  file.set_attribute(name, value);
                                              });
  relocate_kept_arrays(ledger, ledger.finished(), {paths_.result(), hash});
  unsaved_.clear();
  discard_checkpoints();
  discard_states(ledger);
  next_merge_ = clock_.seconds() + pause_after_merge(clock_.seconds() - began);
  return summary;
}

void Store::discard_states(const Ledger& ledger) const {
  std::error_code absent;
  const std::vector<fs::path> files(fs::directory_iterator(paths_.states(), absent), {});
  std::map<std::string, const Trials*> by_prefix;
  for (Index point = 0; !files.empty() && point < ledger.size(); ++point)
    by_prefix[state_prefix(ledger[point].settings)] = &ledger[point].trials;
  for (const fs::path& file : files) {
    const std::string name = file.filename();
    const std::size_t length = name.find('-') + 1;
    Index trial = 0;
    std::from_chars(name.data() + length, name.data() + name.size(), trial);
    const auto point = by_prefix.find(name.substr(0, length));
    if (point == by_prefix.end() ||
        (!point->second->is_pending(trial) && point->second->status()[trial] != Status::crashed))
      remove(file, absent);
  }
  // A trial may be about to save while the study runs.
  if (ledger.size() == 0 || ledger.outstanding().empty()) remove(paths_.states(), absent);
}

void Store::discard_checkpoints() {
  for (const fs::path& file : paths_.checkpoints()) remove(file);
  checkpoints_ = 0;
  small_checkpoints_ = 0;
}

}  // namespace phaseline
