#include "sweep/merge.hpp"

#include <fmt/ranges.h>
#include <boost/algorithm/string.hpp>

#include "core/errors.hpp"
#include "core/version.hpp"
#include "sweep/behavior_changes.hpp"
#include "sweep/kept_arrays.hpp"
#include "sweep/progress.hpp"
#include "sweep/result_file.hpp"
#include "sweep/shard.hpp"
#include "sweep/status_report.hpp"
#include "sweep/store.hpp"
#include "sweep/upgrade.hpp"

namespace phaseline {
namespace {

constexpr const char* other_plan_message =
    "it is of another study, or of other trials, than the first shard";

/// What the shards' files say of themselves.
struct ShardSet {
  std::set<Index> numbers;
  Index count = 0;
  Row shared;
  Index ranks = 0;
  std::set<std::string> hosts;
  /// The fingerprint of the plan, which depends on the behavior revision.
  std::map<Index, std::string> plans;
  /// The points of a shard of this behavior revision; empty if all shards are older.
  std::vector<Settings> current_points;

  void add(const std::filesystem::path& path) {
    const ResultReader reader(path);
    const hdf5::File& file = reader.file();
    if (!file.has_attribute("shard")) throw Error("it is not a shard");
    const Shard shard = Shard::parse(file.text_attribute("shard"));
    if (numbers.empty()) {
      count = shard.count;
      for (const char* name : {"input", "libraries", "started"})
        shared.emplace_back(name, file.text_attribute(name));
      shared.emplace_back("ranks_per_trial", file.integer_attribute("ranks_per_trial"));
    }
    if (shard.count != count)
      throw Error("it is one of {} shards, and overlaps those of {}", shard.count, count);
    std::vector<Settings> points = reader.points();
    const Index revision = get_revision(points.at(0));
    const std::string plan = file.text_attribute("plan");
    if (plans.try_emplace(revision, plan).first->second != plan) throw Error(other_plan_message);
    if (revision == behavior_revision) current_points = std::move(points);
    if (!numbers.insert(shard.number).second)
      throw Error("it overlaps another file of shard {}", shard.text());
    ranks += file.integer_attribute("ranks");
    std::vector<std::string> names;
    boost::split(names, file.text_attribute("hosts"), boost::is_space());
    hosts.insert(names.begin(), names.end());
  }

  /// Reads a shard or an earlier merge, in the behavior revision of the newest shard.
  StoredStudy load(const StorePaths& paths) const {
    StoredStudy stored = load_stored(paths);
    std::vector<const Settings*> requested;
    requested.reserve(current_points.size());
    for (const Settings& point : current_points) requested.push_back(&point);
    if (!requested.empty()) upgrade_points(stored.ledger, requested, paths.result());
    return stored;
  }
};

void absorb(const Ledger& part, Ledger& whole) {
  const bool is_first = whole.size() == 0;
  if (!is_first && whole.size() != part.size()) throw Error(other_plan_message);
  for (Index place = 0; place < part.size(); ++place) {
    const Ledger::Point& from = part[place];
    Ledger::Point& to = whole[whole.find_or_add(from.settings)];
    if (whole.size() > part.size()) throw Error(other_plan_message);
    to.planned = std::max(to.planned, from.planned);
    to.trials.extend(to.proposer ? from.trials.size() : to.planned);
    for (Index trial = 0; trial < from.trials.size(); ++trial) {
      if (from.trials.is_pending(trial)) continue;
      if (!to.trials.is_pending(trial)) throw Error("its trial {} overlaps another shard's", trial);
      to.trials.extend(trial + 1);
      to.trials.set(trial, from.trials.record(trial));
    }
    for (const auto& [trial, location] : from.trials.array_locations())
      to.trials.set_array_location(trial, location);
  }
}

void refuse_to_lose(const Ledger& earlier, Ledger& merged, const std::filesystem::path& output) {
  const Index points = merged.size();
  for (const auto& [place, trials, position] : earlier.finished()) {
    const Index own = merged.find_or_add(earlier[place].settings);
    for (Index trial = trials.first; trial < trials.end(); ++trial) {
      const auto is_good = [trial](const Trials& all) {
        return !all.is_pending(trial) && all.status()[trial] != Status::crashed;
      };
      if (own >= points || (is_good(earlier[place].trials) && !is_good(merged[own].trials)))
        throw InputError(
            "{} holds trials that the shards lack; move it away, or replace it with --overwrite",
            output.string());
    }
  }
}

JobOutcome merge_once(const JobRequest& request) {
  const std::filesystem::path& output = request.input;
  const std::vector<std::filesystem::path> paths = shards_of(output);
  if (paths.empty())
    throw InputError("there are no shards beside {}, such as {}", output.string(),
                     Shard{1, 8}.output(output).string());
  ShardSet shards;
  Ledger ledger;
  // The merged result goes on as the work of this code.
  std::set<std::string> versions{code_version()};
  const auto for_each_shard = [&](const auto& action) {
    for (const std::filesystem::path& path : paths) {
      try {
        action(path);
      } catch (const Error& error) {
        throw InputError("cannot merge {}: {}", path.string(), error.what());
      }
    }
  };
  for_each_shard([&](const std::filesystem::path& path) { shards.add(path); });
  for_each_shard([&](const std::filesystem::path& path) {
    const StoredStudy stored = shards.load(StorePaths(path));
    if (request.allow_new_code) ledger.solver_sources.erase_installed();
    ledger.solver_sources.merge(stored.ledger.solver_sources);
    absorb(stored.ledger, ledger);
    versions.insert(stored.code_versions.begin(), stored.code_versions.end());
  });
  if (versions.size() > 1 && !request.allow_new_code)
    throw InputError(
        "the shards and this program are Phaseline {}; merge them with --allow-new-code",
        fmt::join(versions, " and "));

  Store store(output);
  if (!request.overwrite) refuse_to_lose(shards.load(store.paths()).ledger, ledger, output);
  Row provenance = shards.shared;
  append(provenance, {{"ranks", shards.ranks},
                      {"hosts", fmt::to_string(fmt::join(shards.hosts, " "))},
                      {"all_code_versions", fmt::to_string(fmt::join(versions, " "))}});
  store.describe(provenance);
  store.discard_checkpoints();
  const Summary summary = store.merge(ledger);
  const Index crashed = ledger.count(Status::crashed);
  constexpr Index most_rows = 40;
  return {.stopped = trial_count(ledger.outstanding()) > crashed,
          .crashed = crashed,
          .report = summary.points.to_text(summary.headline, most_rows) +
                    fmt::format("Merged {} of {}.\n", shards.numbers.size(),
                                counted(shards.count, "shard")) +
                    status_report(output, ledger, false, std::ssize(shards.numbers))};
}

}  // namespace

JobOutcome merge_shards(const JobRequest& request) {
  // A shard that still runs can replace its files before their kept arrays are copied.
  constexpr int max_attempts = 3;
  for (int attempt = 1;; ++attempt) {
    try {
      return merge_once(request);
    } catch (const SourceChangedError&) {
      if (attempt == max_attempts) throw;
    }
  }
}

}  // namespace phaseline
