#include "sweep/coordinator.hpp"

#include <thread>

#include "core/runtime.hpp"
#include "core/stop.hpp"
#include "sweep/progress.hpp"

namespace phaseline {

Coordinator::Coordinator(Communicator ranks, int workers, Ledger& ledger, Store& store,
                         const std::vector<double>& costs, double checkpoint_seconds)
    : ranks_(std::move(ranks)),
      workers_(workers),
      ledger_(ledger),
      store_(store),
      first_round_(ledger.outstanding()),
      bundles_(ledger, first_round_, workers),
      scheduler_(bundles_.costs(costs), workers_),
      checkpoint_seconds_(checkpoint_seconds),
      unfinished_(ledger.size()) {}

void Coordinator::run() {
  try {
    serve();
  } catch (const std::exception& error) {
    // The workers would wait for an answer for ever.
    abort_job(fmt::format("the coordinator failed: {}", error.what()));
  }
  if (failure_) std::rethrow_exception(failure_);
}

void Coordinator::serve() {
  for (const Stretch& stretch : std::exchange(first_round_, {})) enqueue(stretch);
  ProgressDisplay progress("trials");
  while (std::ssize(idle_) < workers_) {
    if (const auto message = try_receive(ranks_, Channel::reports)) {
      Report report = decode_report(message->bytes);
      for (const Record& record : report.records)
        unsaved_array_bytes_ += record.count_array_bytes();
      accept(message->sender, std::move(report));
      assign_to_idle();
      if (!stopping_ && is_checkpoint_due()) checkpoint();
    } else {
      stopping_ |= stop_requested();
      if (is_checkpoint_due()) checkpoint();
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
    if (progress.is_due()) progress.show(done_, enqueued_, seconds_left());
  }
  // Before any rank leaves: mpirun kills the rest as soon as one exits after a signal.
  checkpoint();
  for (const int worker : idle_) send(ranks_, worker, Channel::assignments, encode(Assignment{}));
}

void Coordinator::accept(int worker, Report report) {
  if (report.stranded_in) end_job(*report.stranded_in, report.records.front());
  stopping_ |= report.stopping || report.is_partial || stop_requested();
  try {
    ledger_.solver_sources.merge(SolverSources::decode(report.solver_sources));
  } catch (const InputError&) {
    report.records.clear();  // they come from another version of the solver
    stop_with_current_exception();
  }
  store_records(running_[worker].stretches, report.records);
  if (report.is_partial) return;
  finish_batch(running_[worker].stretches, report.records);
  running_.erase(worker);
  idle_.push_back(worker);
}

void Coordinator::store_records(const std::vector<Stretch>& stretches,
                                std::span<const Record> records) {
  for (const auto& [point, trials, position] : stretches) {
    const std::vector<Index>& members = bundles_.led_by(point);
    const Index width = std::ssize(members);
    const Index received = std::min(trials.count * width, std::ssize(records));
    for (Index i = 0; i < received; ++i)
      ledger_[members[i % width]].trials.set(trials.first + i / width, records[i]);
    records = records.subspan(received);
    // Only a stop ends a trial between two members.
    for (Index member = 0; member < std::min(width, received); ++member) {
      unsaved_.push_back(
          {members[member], {trials.first, (received - member + width - 1) / width}});
    }
  }
}

void Coordinator::finish_batch(const std::vector<Stretch>& stretches,
                               std::span<const Record> records) {
  for (const auto& [point, trials, position] : stretches) {
    const Index width = std::ssize(bundles_.led_by(point));
    const Index received = std::min(trials.count * width, std::ssize(records));
    double seconds = 0;
    for (const Record& record : records.first(received)) seconds += record.seconds;
    records = records.subspan(received);
    done_ += received;
    const Index count = received / width;
    scheduler_.measured(point, count, seconds);
    scheduler_.add({point, {trials.first + count, trials.count - count}, position});
    unfinished_[point] -= count;
    if (count > 0 && unfinished_[point] == 0 && ledger_[point].proposer) {
      for (const Stretch& stretch : ledger_.next_round(point)) enqueue(stretch);
    }
  }
}

void Coordinator::stop_with_current_exception() {
  if (!failure_) failure_ = std::current_exception();
  stopping_ = true;
}

void Coordinator::enqueue(const Stretch& stretch) {
  Ledger::Point& point = ledger_[stretch.point];
  point.trials.extend(point.proposer ? stretch.trials.end() : point.planned);
  enqueued_ += stretch.trials.count;
  if (bundles_.led_by(stretch.point).empty()) return;
  unfinished_[stretch.point] += stretch.trials.count;
  scheduler_.add(stretch);
}

/// Part of a group waits for a rank that has failed, and only an abort can free it.
void Coordinator::end_job(const Stretch& trial, const Record& crash) {
  ledger_[trial.point].trials.set(trial.trials.first, crash);
  std::string outcome = "finished trials are stored, and the same command resumes";
  try {
    store_.merge(ledger_);
  } catch (const std::exception& error) {
    outcome = error.what();
  }
  abort_job(fmt::format("a trial failed on {}; {}", crash.message, outcome));
}

void Coordinator::assign_to_idle() {
  while (!stopping_ && !idle_.empty() && !scheduler_.empty()) {
    const int worker = idle_.back();
    idle_.pop_back();
    TrialBatch batch = scheduler_.next();
    Assignment assignment{.tasks = {}, .seconds_allowed = batch.seconds_allowed};
    for (const Stretch& stretch : batch.stretches) {
      Assignment::Task& task = assignment.tasks.emplace_back(Assignment::Task{stretch, {}});
      for (const Index member : bundles_.led_by(stretch.point)) {
        task.members.push_back({member, ledger_[member].settings.serialize()});
      }
    }
    running_[worker] = {std::move(batch.stretches), clock_.seconds()};
    send(ranks_, worker, Channel::assignments, encode(assignment));
  }
}

bool Coordinator::is_checkpoint_due() const {
  if (unsaved_array_bytes_ >= Store::array_buffer_bytes) return true;
  // Open MPI 5 kills ranks 0.25 s after TERM, so nothing waits for a slow worker. The first
  // checkpoints come early, to find a broken disk before much is lost.
  const double interval = stopping_ ? 0.02 : std::min(checkpoint_seconds_, 1 + saved_at_);
  return (!unsaved_.empty() || store_.has_unsaved_trials()) &&
         clock_.seconds() >= saved_at_ + interval;
}

void Coordinator::checkpoint() {
  try {
    store_.checkpoint(ledger_, unsaved_);
  } catch (const std::exception&) {
    stop_with_current_exception();
  }
  unsaved_.clear();
  unsaved_array_bytes_ = 0;
  saved_at_ = clock_.seconds();
}

double Coordinator::seconds_left() const {
  const double now = clock_.seconds();
  double in_flight = 0;
  double longest = 0;
  for (const auto& [worker, job] : running_) {
    const double expected = scheduler_.seconds_for(job.stretches);
    // An overdue batch is taken to be four fifths done.
    const double left = std::max(expected - (now - job.started), (now - job.started) / 4);
    in_flight += left;
    longest = std::max(longest, left);
  }
  return std::max((scheduler_.seconds_waiting() + in_flight) / workers_, longest);
}

}  // namespace phaseline
