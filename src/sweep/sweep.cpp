#include "sweep/sweep.hpp"

#include <fmt/ranges.h>

#include <future>

#include "core/memory.hpp"
#include "core/stop.hpp"
#include "core/version.hpp"
#include "sweep/coordinator.hpp"
#include "sweep/progress.hpp"
#include "sweep/provenance.hpp"
#include "sweep/result_file.hpp"
#include "sweep/resume.hpp"
#include "sweep/shard.hpp"
#include "sweep/status_report.hpp"
#include "sweep/upgrade.hpp"
#include "sweep/worker.hpp"

namespace phaseline {
namespace {

Study read_share(const JobRequest& request, double memory) {
  Study study = read_study(request.input, request.overrides, memory);
  if (!request.shard.empty())
    study.run.set("output", Shard::parse(request.shard).output(study.output()).string());
  return study;
}

/// The root's side of a run, from the input to the result.
class Director {
 public:
  Director(const JobRequest& request, int ranks, double memory, Row provenance)
      : study_(read_share(request, memory)),
        store_(study_.output(), std::max(5.0, 30 * study_.run.real("checkpoint_seconds"))),
        ranks_(ranks) {
    if (ranks % group_size() != 0) {
      throw InputError(
          "ranks_per_trial = {} does not divide the {} ranks of this job; start it with mpirun -n "
          "{}",
          group_size(), ranks, group_size());
    }
    StoredStudy stored = request.overwrite ? StoredStudy{} : load_stored(store_.paths());
    ledger_ = std::move(stored.ledger);
    const StateRenames renames = upgrade_points(ledger_, study_.list_settings(), study_.output());
    refuse_if_different(ledger_, study_);
    if (request.allow_new_code) ledger_.solver_sources.erase_installed();
    validate_solver_sources();
    const Index stored_trials = trial_count(ledger_.finished());
    const bool was_whole = ledger_.size() > 0 && ledger_.outstanding().empty() &&
                           store_.paths().checkpoints().empty() && !changes_labels(ledger_, study_);

    const Index stored_points = ledger_.size();
    const std::vector<Index> places = adopt_plan(ledger_, study_);
    if (!request.shard.empty()) {
      const Shard shard = Shard::parse(request.shard);
      shard.take_share(ledger_, places);
      append(provenance, {{"shard", shard.text()}, {"plan", plan_fingerprint(study_)}});
    }
    costs_.resize(ledger_.size());
    for (std::size_t i = 0; i < places.size(); ++i) {
      costs_[places[i]] = study_.points[i].demand.cost;
    }
    refuse_if_no_room();
    to_run_ = trial_count(ledger_.outstanding());
    const bool is_new_code = stored.last_code_version != code_version();
    // New code, once allowed, recomputes the summary even if there are no trials to run.
    up_to_date_ = request.shard.empty() && was_whole && to_run_ == 0 &&
                  ledger_.size() == stored_points && !(is_new_code && request.allow_new_code);
    if (up_to_date_) return;

    if (stored_trials > 0 && is_new_code && !request.allow_new_code) {
      throw InputError(
          "{} was computed by Phaseline {}, and this is {}; go on with --allow-new-code, or start "
          "again with --overwrite",
          study_.output().string(), stored.last_code_version, code_version());
    }
    stored.code_versions.insert(code_version());
    provenance.insert(provenance.end(), {{"input", study_.resolved_input},
                                         {"ranks_per_trial", Index{group_size()}},
                                         {"all_code_versions",
                                          fmt::to_string(fmt::join(stored.code_versions, " "))}});
    store_.describe(std::move(provenance));
    // In this order, old checkpoints can never be found beside a new result.
    if (request.overwrite) {
      store_.discard_checkpoints();
      store_.discard_states({});
    }
    upgrade_states(renames, store_.paths().states());
    store_.merge(ledger_);
    fmt::print(stderr, "{}: {} to run{} at {}{}\n", study_.output().string(),
               counted(to_run_, "trial"), ledger_.is_adaptive() ? " first" : "",
               counted(ledger_.size(), "point"),
               stored_trials > 0 ? fmt::format(", {} already stored", stored_trials) : "");
  }

  int group_size() const { return static_cast<int>(study_.run.integer("ranks_per_trial")); }

  /// The keys of the run and the saved states of trials, serialised for all ranks.
  std::string describe() const {
    Settings states = study_.run.with("folder", absolute(store_.paths().states()).string());
    for (const auto& [name, saves] : saved_states(store_.paths().states()))
      states.set("file." + name, name);
    return states.serialize();
  }

  void start(const Communicator& ranks) {
    coordinating_ = std::async(std::launch::async, [this, ranks] {
      Coordinator(ranks, ranks.size() / group_size(), ledger_, store_, costs_,
                  study_.run.real("checkpoint_seconds"))
          .run();
    });
  }

  JobOutcome finish() {
    coordinating_.get();
    const Summary summary = up_to_date_ ? summarize(ledger_) : store_.merge(ledger_);
    constexpr Index most_rows = 40;
    return {.stopped = trial_count(ledger_.outstanding()) > planned_crashes(),
            .crashed = planned_crashes(),
            .report = summary.points.to_text(summary.headline, most_rows) +
                      status_report(study_.output(), ledger_, false, ranks_ / group_size())};
  }

 private:
  Index planned_crashes() const {
    Index crashes = 0;
    for (const auto& [point, trials, position] : ledger_.outstanding()) {
      for (Index trial = trials.first; trial < trials.end(); ++trial) {
        crashes += ledger_[point].trials.is_pending(trial) ? 0 : 1;
      }
    }
    return crashes;
  }

  void validate_solver_sources() const {
    std::set<std::string> commands;
    for (const GridPoint& point : study_.points) {
      const Settings& settings = point.settings;
      if (settings.has("solver.command") && commands.insert(settings.text("solver.command")).second)
        ledger_.solver_sources.validate_files(settings);
    }
  }

  void refuse_if_no_room() const {
    double rows = 0;
    for (Index point = 0; point < ledger_.size(); ++point) {
      rows += static_cast<double>(std::max(ledger_[point].wanted(), ledger_[point].trials.size()));
    }
    const double table = rows * bytes_per_trial(ledger_.quantities());
    if (const double memory = study_.run.real("memory_per_rank") * gibibyte; table > memory) {
      throw InputError("{:.0f} trials need {} on the first rank, which has {}; split the study",
                       rows, format_bytes(table), format_bytes(memory));
    }
    // While it is merged, the result exists twice: as checkpoints or its old self, and anew.
    std::error_code absent;
    const auto stored = static_cast<double>(file_size(store_.paths().result(), absent));
    const double needed = 2 * table - (absent ? 0 : std::min(stored, table));
    if (const auto free = static_cast<double>(space(store_.paths().folder()).available);
        needed > free && !ledger_.outstanding().empty()) {
      throw Error("no space for {}: it needs about {}, and the disk has {} free",
                  study_.output().string(), format_bytes(needed), format_bytes(free));
    }
  }

  Study study_;
  Store store_;
  Index ranks_;
  Ledger ledger_;
  std::vector<double> costs_;
  Index to_run_ = 0;
  bool up_to_date_ = false;
  std::future<void> coordinating_;
};

}  // namespace

JobOutcome run_sweep(const Communicator& world, const JobRequest& request) {
  const double memory = memory_per_rank(world);
  const Row provenance = describe_run(world);
  std::optional<Director> director;
  world.on_root([&] { director.emplace(request, world.size(), memory, provenance); });

  // The sweep's messages stay apart from those of the trials.
  const Communicator ranks = world.split(0);
  const auto group_size = static_cast<int>(world.max(director ? director->group_size() : 0));
  const Settings described = Settings::parse(world.broadcast(director ? director->describe() : ""));
  StateStore states{described.text("folder"), described.real("checkpoint_seconds"), {}};
  for (const auto& [key, name] : described.values()) {
    if (key.starts_with("file.")) states.found.insert(to_text(name));
  }
  if (described.has("max_seconds")) stop_after(described.real("max_seconds"));
  if (director) director->start(ranks);
  work(ranks, group_size, states);

  JobOutcome outcome;
  world.on_root([&] {
    outcome = director->finish();
    director.reset();
  });
  outcome.stopped = world.max(outcome.stopped ? 1 : 0) > 0;
  outcome.crashed = static_cast<Index>(world.max(static_cast<double>(outcome.crashed)));
  return outcome;
}

}  // namespace phaseline
