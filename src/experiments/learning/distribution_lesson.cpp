#include "experiments/learning/distribution_lesson.hpp"

#include "formulas/levels.hpp"

namespace phaseline {

DistributionLesson::DistributionLesson(const Settings& settings, Architecture architecture,
                                       bool iterative)
    : Lesson(settings, std::move(architecture), iterative),
      settings_(settings),
      training_(signals().make(in_split(settings, "train"))),
      held_out_(signals().make(in_split(settings, "validation"))) {
  if (settings.is_on("signal.complex"))
    throw SettingError("network.name", "generators and flows are for real signals");
  if (settings.text("signal.name") == "file")
    throw SettingError("signal.name", "this holds out no rows for validation; use dataset");
}

void DistributionLesson::require_unit_range(const std::string& key) const {
  if (settings_.is_on("signal.has_negatives") || settings_.real_or("signal.largest", 0) > 1)
    throw SettingError(key, "this is for values in [0, 1], and {} has others",
                       settings_.text("signal.path"));
}

Demand DistributionLesson::demand() const {
  Demand demand = Lesson::demand();
  demand.bytes_each += 2 * training_->sampling_bytes();
  return demand;
}

Index DistributionLesson::survey(Index most,
                                 const std::function<void(const Batch<double>&)>& visit) const {
  const Index listed = training_->set().listed;
  const Index count = listed > 0 ? listed : std::min(most, plan().samples);
  for_each_block(count, [&](Range members) {
    Batch<double> x(settings_.integer("problem.N"), members.count);
    training_->sample_distinct(stream_named("training"), members, flat(x));
    visit(x);
  });
  return count;
}

void DistributionLesson::set_up(const TrialKey& /*key*/, Network<float>& /*network*/) {
  mean_.setZero(settings_.integer("problem.N"));
  const Index count = survey(100'000, [&](const Batch<double>& x) { mean_ += x.rowwise().sum(); });
  mean_ /= static_cast<double>(count);
  group().sum(flat(mean_));
}

DistributionLesson::Samples DistributionLesson::samples(std::string_view stream,
                                                        Range members) const {
  Batch<double> x(settings_.integer("problem.N"), members.count);
  const std::span out(x.data(), x.size());
  if (stream == "training") {
    training_->sample(stream_named(stream), members, out);
  } else {
    held_out_->sample_distinct(stream_named(stream), members, out);
  }
  return {x.cast<float>(), members, stream_named(stream).fork("noise")};
}

void DistributionLesson::step(Trainer& trainer) const {
  trainer.step([&](Tape& tape, float* gradient, Range members) -> Traced<double>& {
    Samples batch = samples("training", members);
    batch.random = batch.random.fork(trainer.state().step);
    return total_loss(tape, trainer.state().network, gradient, batch);
  });
}

double DistributionLesson::loss(const Network<float>& network, std::string_view stream,
                                Index count) const {
  if (const Index listed = held_out_->set().listed; listed > 0) count = std::min(count, listed);
  double total = 0;
  for_each_block(count, [&](Range members) {
    Tape tape;
    total += total_loss(tape, network, nullptr, samples(stream, members)).value;
  });
  return group().sum(total) / static_cast<double>(count);
}

void DistributionLesson::save(const hdf5::File& file) const {
  const std::vector<Index> sides = sides_of(settings_);
  file.write("/shape", hdf5::Element::integer, std::vector<double>(sides.begin(), sides.end()));
  file.write("/mean", hdf5::Element::real, flat(mean_));
}

}  // namespace phaseline
