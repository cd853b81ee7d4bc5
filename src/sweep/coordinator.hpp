#pragma once

#include <exception>

#include "core/communicator.hpp"
#include "core/stopwatch.hpp"
#include "sweep/bundles.hpp"
#include "sweep/messages.hpp"
#include "sweep/scheduler.hpp"
#include "sweep/store.hpp"

namespace phaseline {

/// Hands out the ledger's outstanding trials, records them and stores them. It runs as a thread
/// that mostly sleeps, so the root rank computes like any other.
class Coordinator {
 public:
  /// `costs` is as for Scheduler.
  Coordinator(Communicator ranks, int workers, Ledger& ledger, Store& store,
              const std::vector<double>& costs, double checkpoint_seconds);

  /// Returns when all workers are dismissed: the work is done, or a stop was requested. What they
  /// finished is then in checkpoints. Throws if it could not be stored.
  void run();

 private:
  void serve();
  void accept(int worker, Report report);
  /// `records` are those of the first trials of `stretches`. Repeating a call changes nothing.
  void store_records(const std::vector<Stretch>& stretches, std::span<const Record> records);
  /// Updates the scheduler, and returns to it the trials of `stretches` that have no record.
  void finish_batch(const std::vector<Stretch>& stretches, std::span<const Record> records);
  /// Stops the run, which then throws the exception that is being handled.
  void stop_with_current_exception();
  void enqueue(const Stretch& stretch);
  void end_job(const Stretch& trial, const Record& crash);
  void assign_to_idle();
  bool is_checkpoint_due() const;
  void checkpoint();
  double seconds_left() const;

  Communicator ranks_;
  int workers_;
  Ledger& ledger_;
  Store& store_;
  std::vector<Stretch> first_round_;
  Bundles bundles_;
  Scheduler scheduler_;
  double checkpoint_seconds_;

  struct Job {
    std::vector<Stretch> stretches;
    double started = 0;
  };
  std::map<int, Job> running_;
  std::vector<int> idle_;
  std::vector<Stretch> unsaved_;
  Index unsaved_array_bytes_ = 0;
  /// By point: the trials that wait or run.
  std::vector<Index> unfinished_;
  Index enqueued_ = 0;
  Index done_ = 0;
  Stopwatch clock_;
  double saved_at_ = 0;
  bool stopping_ = false;
  std::exception_ptr failure_;
};

}  // namespace phaseline
