#include "sweep/worker.hpp"

#include <condition_variable>
#include <mutex>
#include <thread>

#include "core/group_guard.hpp"
#include "core/runtime.hpp"
#include "core/stop.hpp"
#include "core/stopwatch.hpp"
#include "io/solver_sources.hpp"
#include "sweep/messages.hpp"
#include "sweep/study.hpp"

namespace phaseline {
namespace {

class Worker {
 public:
  Worker(Communicator ranks, const Communicator& group, const StateStore& states)
      : ranks_(std::move(ranks)), guard_(group), states_(states) {}

  Report run(const Assignment& assignment) {
    bool stopped = false;
    try {
      run_trials(assignment, report_.records);
    } catch (const Stopped&) {
      stopped = true;
    }
    const std::scoped_lock lock(report_mutex_);
    report_.stopping = stopped;
    report_.solver_sources += std::exchange(get_unreported_sources(), {});
    return std::exchange(report_, {});
  }

  /// Runs in a thread until `cancellation`. After a stop request, it sends the batch's finished
  /// trials at once: mpirun can kill the rank before the running trial has ended or been saved.
  void report_on_stop(const std::stop_token& cancellation) {
    std::condition_variable_any timer;
    std::unique_lock lock(report_mutex_);
    for (std::size_t sent_count = 0; !cancellation.stop_requested();) {
      timer.wait_for(lock, cancellation, std::chrono::milliseconds(20), [] { return false; });
      // Open MPI 5 ends a rank whose mpirun has died only inside an MPI call.
      int has_message = 0;
      MPI_Iprobe(0, MPI_ANY_TAG, ranks_.handle(), &has_message, MPI_STATUS_IGNORE);
      if (!stop_requested() || report_.records.size() <= sent_count) continue;
      sent_count = report_.records.size();
      report_.is_partial = true;
      send(ranks_, 0, Channel::reports, encode(report_));
      report_.is_partial = false;
    }
  }

 private:
  void add_record(Record record) {
    const std::scoped_lock lock(report_mutex_);
    report_.records.push_back(std::move(record));
    report_.solver_sources += std::exchange(get_unreported_sources(), {});
  }

  void run_trials(const Assignment& assignment, const std::vector<Record>& records) {
    constexpr Index max_array_bytes = Index{4} << 20;
    const Stopwatch clock;
    Index array_bytes = 0;
    for (const Assignment::Task& task : assignment.tasks) {
      const Range trials = task.stretch.trials;
      for (Index trial = trials.first; trial < trials.end(); ++trial) {
        throw_if_stopped(guard_.group());
        const bool is_full =
            clock.seconds() > assignment.seconds_allowed || array_bytes > max_array_bytes;
        if (!records.empty() && guard_.group().max(is_full ? 1 : 0) > 0) return;
        for (std::size_t member = 0; member < task.members.size(); ++member) {
          add_record(run_trial(task, member, trial));
          array_bytes += records.back().count_array_bytes();
        }
      }
    }
  }

  void prepare(const Assignment::Task& task) {
    if (task.stretch.point == point_ && !experiments_.empty()) return;
    experiments_.clear();  // never two instances' memory at once
    prefixes_.clear();
    for (const Assignment::Member& member : task.members) {
      const Settings settings = Settings::parse(member.settings);
      seed_ = settings.integer("seed");
      prefixes_.push_back(state_prefix(settings));
      experiments_.push_back(make_experiment(settings, guard_.group().size()));
      experiments_.back()->share_instances(*experiments_.front());
    }
    point_ = task.stretch.point;
  }

  Record run_trial(const Assignment::Task& task, std::size_t member, Index trial) {
    const Stopwatch clock;
    const Index point = task.members[member].point;
    Record record;
    const auto crash = [&](const std::string& message) {
      return Record{
          .status = Status::crashed, .values = {task.stretch.position}, .message = message};
    };
    const auto attempt = [&] {
      prepare(task);
      experiments_[member]->aim(task.stretch.position);
      TrialBookmark bookmark(states_, guard_.group(), prefixes_[member], trial);
      experiments_[member]->use(&bookmark);
      record = experiments_[member]->trial(guard_.group(), {seed_, trial}, nullptr);
      record.seconds = bookmark.earlier_seconds();
    };
    const auto stranded = [&](const std::string& message) {
      send(ranks_, 0, Channel::reports,
           encode(Report{{crash(message)}, true, Stretch{point, {trial, 1}}}));
      std::this_thread::sleep_for(
          std::chrono::minutes(2));  // the coordinator saves, then ends the job
    };
    if (const auto error = guard_.run(attempt, stranded)) {
      experiments_.clear();
      record = crash(*error);
    }
    record.seconds += clock.seconds();
    return record;
  }

  Communicator ranks_;
  GroupGuard guard_;
  const StateStore& states_;
  std::vector<std::string> prefixes_;
  std::vector<std::unique_ptr<Experiment>> experiments_;
  Index seed_ = 0;
  Index point_ = -1;
  Report report_;
  std::mutex report_mutex_;
};

std::string exchange(const Communicator& ranks, const Report& report) {
  send(ranks, 0, Channel::reports, encode(report));
  for (const Stopwatch clock;;) {
    if (const auto message = try_receive(ranks, Channel::assignments)) {
      return message->bytes;
    }
    // An answer comes at once, or else not until the study ends.
    std::this_thread::sleep_for(std::chrono::microseconds(clock.seconds() < 0.01 ? 20 : 1000));
  }
}

}  // namespace

void work(const Communicator& ranks, int group_size, const StateStore& states) try {
  const Communicator group = ranks.split(ranks.rank() / group_size);
  Worker worker(ranks, group, states);
  std::jthread reporter;
  if (group.is_root()) reporter = std::jthread(std::bind_front(&Worker::report_on_stop, &worker));
  for (Report report;;) {
    const Assignment assignment =
        decode_assignment(group.broadcast(group.is_root() ? exchange(ranks, report) : ""));
    if (assignment.tasks.empty()) return;
    report = worker.run(assignment);
  }
} catch (const std::exception& error) {
  // The coordinator would wait for this worker indefinitely.
  abort_job(fmt::format("the worker on rank {} failed: {}", ranks.rank(), error.what()));
}

}  // namespace phaseline
