#include "sweep/training_job.hpp"

#include "core/group_guard.hpp"
#include "core/memory.hpp"
#include "core/stop.hpp"
#include "core/version.hpp"
#include "experiments/catalogue.hpp"
#include "experiments/learning/lesson.hpp"
#include "io/atomic_file.hpp"
#include "sweep/behavior_changes.hpp"
#include "sweep/progress.hpp"
#include "sweep/provenance.hpp"
#include "sweep/resume.hpp"

namespace phaseline {
namespace {

constexpr Index history_rows = 20;

Settings with_fixed_operator(const Settings& settings) {
  return settings.has("operator.name") ? settings.with("operator.fixed", "true") : settings;
}

Job read_training(const JobRequest& request, double memory) {
  std::vector<Family> families;
  for (const std::string& section : training_sections()) families.push_back(family_of(section));
  Job job = read_job(request.input, request.overrides, families, [](const Settings& settings) {
    lessons().make(with_fixed_operator(settings));
  });
  job.settings = with_fixed_operator(job.settings);
  job.refuse_if_larger(lessons().make(job.settings)->demand().bytes_each, memory);
  return job;
}

/// Whether the output holds this same training, finished or not. Throws InputError if it holds
/// another.
bool can_resume(const Job& job, const std::filesystem::path& output, const JobRequest& request) {
  if (request.overwrite || !exists(output) || std::filesystem::is_empty(output)) return false;
  try {
    const ModelReader stored(output);
    ModelRecord record = stored.record();
    const bool goes_further =
        job.settings.text("train.schedule") == "constant" &&
        job.settings.integer("train.steps") > record.settings.integer("train.steps");
    if (goes_further) record.settings.set("train.steps", job.settings.at("train.steps"));
    if (const std::string change = first_difference(record.settings, job.settings);
        !change.empty()) {
      throw Error("it holds a model with {}", change);
    }
    if (const std::string change = find_behavior_change(record.settings, Trials(0));
        !change.empty()) {
      throw Error("it holds a model of an earlier release, in which {}", change);
    }
    if ((goes_further || record.status == Status::pending) &&
        stored.code_version() != code_version() && !request.allow_new_code) {
      throw Error("Phaseline {} began it, and this is {}; add --allow-new-code to go on",
                  stored.code_version(), code_version());
    }
  } catch (const Error& error) {
    throw InputError(
        "cannot continue {}: {}; choose another output, or replace it with --overwrite",
        output.string(), error.what());
  }
  return true;
}

class Training {
 public:
  /// Only the root has the `lock`.
  Training(Communicator group, Job job, Row provenance, const std::optional<FileLock>& lock)
      : group_(std::move(group)),
        lock_(lock),
        job_(std::move(job)),
        provenance_(std::move(provenance)),
        paths_(job_.run.text("output")),
        lesson_(lessons().make(job_.settings)),
        trainer_(lesson_->begin(group_, {job_.settings.integer("seed")})),
        record_(lesson_->record()) {
    record_.settings = job_.settings;
    record_.status = Status::pending;
  }

  void resume() {
    mark_verified(paths_.result());  // by `can_resume`, on the root
    const ModelReader stored(paths_.result());
    stored.read_into(trainer_.state());
    record_.history = stored.record().history;
    is_stored_ = stored.record().status != Status::pending && trainer_.status() != Status::pending;
  }

  JobOutcome run() {
    if (!is_stored_) {
      group_.barrier();  // all have read the file that the root is about to replace
      try {
        train();
        record_.status = trainer_.status();
      } catch (const Stopped&) {
        record_.status = Status::pending;
      }
      verify_lock();
      save();
    }
    const Status status = is_stored_ ? trainer_.status() : record_.status;
    return {.stopped = status == Status::pending,
            .crashed = status == Status::diverged ? 1 : 0,
            .report = report(status)};
  }

 private:
  Index step() const { return trainer_.state().step; }

  void train() {
    std::optional<ProgressDisplay> progress;
    if (group_.is_root()) progress.emplace("steps");
    const Stopwatch clock;
    const Index first = step();
    const Index steps = lesson_->plan().steps;
    double saved_at = 0;
    for (validate_if_due(); trainer_.status() == Status::pending; validate_if_due()) {
      const bool is_due = clock.seconds() > saved_at + job_.run.real("checkpoint_seconds");
      const double signal = group_.max(stop_requested() ? 2 : static_cast<double>(is_due));
      if (signal == 2) throw Stopped();
      if (signal == 1) {
        save_periodically();
        saved_at = clock.seconds();
      }
      lesson_->step(trainer_);
      if (progress && progress->is_due()) {
        const double validation_loss = record_.history.find("validation_loss")->numbers.back();
        progress->show(step(), steps,
                       clock.seconds() * static_cast<double>(steps - step()) /
                           static_cast<double>(step() - first),
                       std::isnan(validation_loss)
                           ? ""
                           : fmt::format(", validation loss {:.4g}", validation_loss));
      }
    }
  }

  /// Only the step decides, so that stops leave no mark in the history.
  void validate_if_due() {
    const TrainingPlan& plan = lesson_->plan();
    const Index samples = lesson_->validation_samples();
    // At most about a tenth of the time.
    const Index interval = std::max(plan.steps / history_rows, 7 * samples / plan.batch + 1);
    const Table::Column* steps = record_.history.find("step");
    const bool is_recorded =
        steps != nullptr && steps->numbers.back() == static_cast<double>(step());
    if (is_recorded || (step() % interval != 0 && trainer_.status() == Status::pending)) return;
    const auto loss = [&](const char* stream, Index count) {
      return lesson_->loss(trainer_.state().network, stream, count);
    };
    // Rows of a file that are all trained on leave no signal to validate on.
    const bool has_fresh_signals =
        !job_.settings.has("signal.count") || job_.settings.has("signal.held_out");
    record_.history.add(
        {{"step", step()},
         {"training_loss", loss("training", std::min(samples, plan.samples))},
         {"validation_loss", has_fresh_signals ? loss("validation", samples) : std::nan("")}});
  }

  void verify_lock() const {
    group_.on_root([&] { lock_->verify_ownership(); });
  }

  void save_periodically() {
    verify_lock();
    try {
      save();
      has_save_failed_ = false;
    } catch (const Error& error) {
      if (!std::exchange(has_save_failed_, true) && group_.is_root())
        print_warning(fmt::format("{}; the training continues", error.what()));
    }
  }

  void save() const {
    if (record_.history.rows() == 0) return;
    group_.on_root([&] {
      write_atomically(paths_.result(), make_scratch_path(paths_.folder()),
                       [&](const hdf5::File& file) {
                         write_model(file, record_, trainer_.state());
                         file.set_attribute("input", job_.resolved_input);
                         for (const auto& [name, value] : provenance_)
                           file.set_attribute(name, value);
                         file.set_attribute("loss", lesson_->loss_name());
                         lesson_->save(file);
                       });
    });
  }

  std::string report(Status status) const {
    if (!group_.is_root()) return "";
    const char* ending =
        status == Status::ok ? "complete" : "stopped; run the same command again to resume";
    return record_.history.to_text({"step", "training_loss", "validation_loss"}, 10) +
           fmt::format("The loss is the {}.\n", lesson_->loss_name()) +
           fmt::format("{}: {} of {}, {}\n", job_.run.text("output"), step(),
                       counted(lesson_->plan().steps, "step"),
                       status == Status::diverged
                           ? "diverged; lower train.rate, and add --overwrite"
                           : ending);
  }

  Communicator group_;
  const std::optional<FileLock>& lock_;
  Job job_;
  Row provenance_;
  StorePaths paths_;
  std::unique_ptr<Lesson> lesson_;
  Trainer trainer_;
  ModelRecord record_;
  bool is_stored_ = false;
  bool has_save_failed_ = false;
};

}  // namespace

std::filesystem::path training_output(const JobRequest& request) {
  return read_training(request, HUGE_VAL).run.text("output");
}

JobOutcome run_training(const Communicator& world, const JobRequest& request) {
  const double memory = memory_per_rank(world);
  const Row provenance = describe_run(world);
  Job job;
  std::optional<FileLock> lock;
  bool resumes = false;
  world.on_root([&] {
    job = read_training(request, memory);
    const StorePaths paths(job.run.text("output"));
    lock.emplace(paths.lock(), job.run.text("output"));
    remove_scratch_files(paths.folder());
    resumes = can_resume(job, paths.result(), request);
    if (job.run.has("max_seconds")) stop_after(job.run.real("max_seconds"));
  });
  job.broadcast(world);
  resumes = world.max(resumes ? 1 : 0) > 0;
  GroupGuard guard(world);
  JobOutcome outcome;
  guard.run_or_throw([&] {
    Training training(guard.group(), job, provenance, lock);
    if (resumes) training.resume();
    outcome = training.run();
  });
  return outcome;
}

}  // namespace phaseline
