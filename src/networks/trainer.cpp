#include "networks/trainer.hpp"

#include <cmath>

#include "core/errors.hpp"
#include "core/permutation.hpp"

namespace phaseline {

const Declaration& TrainingPlan::declaration() {
  static const Declaration train{
      "train",
      "How a network is trained.",
      {Key::integer("samples", "1e5", {1, 1e12},
                    "The size of the training set, which is never stored."),
       Key::integer("steps", "5000", {1, 1e12}, "Steps; 10*samples/batch gives ten passes."),
       Key::integer("batch", "128", {1, 1e7}, "The most samples in a step, over all ranks."),
       Key::choice("optimizer", "adam", {"adam", "sgd"}, "Both have momentum."),
       Key::real("rate", "0.003", {0, 1e30, true}, "The learning rate."),
       Key::choice(
           "schedule", "cosine", {"cosine", "constant"},
           "Whether the rate falls to zero. A constant one lets a finished run take more steps."),
       Key::real("momentum", "0.9", {0, 1, false, true},
                 "Adam's first decay rate, or SGD's momentum."),
       Key::real("weight_decay", "0", {0, 1e6},
                 "Each step multiplies the weights by 1 - rate weight_decay."),
       Key::real("clip", "", {0, 1e30, true}, "Shortens any longer gradient to this length."),
       Key::choice(
           "loss", "distance", {"distance", "squared"},
           "What a regressor descends on. Its reported losses are always the distance |f(y) - x|."),
       Key::choice("constraint", "none", {"none", "frobenius", "spectral"},
                   "After each step, projects each weight matrix onto a ball in this norm."),
       Key::real("radius", "1", {1e-6, 1e6}, "Of that ball."),
       Key::integer("validation", "1e4", {2, 1e12},
                    "The fresh samples that measure the expected loss.")}};
  return train;
}

TrainingPlan::TrainingPlan(const Settings& settings)
    : samples(settings.integer("train.samples")),
      steps(settings.integer("train.steps")),
      batch(std::min(samples, settings.integer("train.batch"))),
      rate(settings.real("train.rate")),
      anneals(settings.text("train.schedule") == "cosine"),

      radius(settings.real("train.radius")),
      clip(settings.real_or("train.clip", HUGE_VAL)),
      optimizer{settings.text("train.optimizer") == "adam", settings.real("train.momentum"),
                settings.real("train.weight_decay")} {
  if (const std::string& norm = settings.text("train.constraint"); norm != "none") {
    constraint = norm == "frobenius" ? WeightNorm::frobenius : WeightNorm::spectral;
  }
  if (samples / batch >= std::numeric_limits<std::int32_t>::max()) {
    throw SettingError("train.batch", "a pass can have at most 2^31 batches");
  }
  if (rate * optimizer.weight_decay >= 1) {
    throw SettingError("train.weight_decay", "rate times weight_decay must be below 1");
  }
}

Trainer::Trainer(TrainingPlan plan, const Architecture& architecture, Communicator group,
                 const Stream& random)
    : plan_(std::move(plan)),
      group_(std::move(group)),
      order_(random.fork("order")),
      state_{random_network(architecture, random.fork("weights")), plan_.optimizer},
      gradient_(Eigen::VectorXf::Zero(architecture.parameters() + 1)) {
  if (plan_.constraint) project_weights(state_.network, *plan_.constraint, plan_.radius);
}

Range Trainer::next_batch() const {
  const Index batches = (plan_.samples + plan_.batch - 1) / plan_.batch;
  std::uint32_t chosen = 0;
  Permutation(batches, order_.fork(state_.step / batches))
      .positions(state_.step % batches, {&chosen, 1});
  return even_share(plan_.samples, static_cast<int>(chosen), static_cast<int>(batches));
}

void Trainer::step(const BatchLoss& batch_loss) {
  const Range batch = next_batch();
  const Range share = even_share(batch.count, group_.rank(), group_.size());
  const std::span gradient(gradient_.data(), gradient_.size());
  gradient.back() = 0;
  // Convolutions make many values from few parameters, so a few samples at a time fill the cache.
  const Architecture& architecture = state_.network.architecture;
  const Index part = std::max<Index>(
      2, std::max<Index>(1 << 20, 4 * architecture.parameters()) / architecture.units());
  for (Index done = 0; done < share.count; done += part) {
    Tape tape;
    Traced<double>& loss =
        batch_loss(tape, gradient.data(),
                   {batch.first + share.first + done, std::min(part, share.count - done)});
    tape.backward(loss, 1 / static_cast<double>(batch.count));
    gradient.back() += static_cast<float>(loss.value / static_cast<double>(batch.count));
  }
  group_.sum(gradient);

  if (plan_.clip < HUGE_VAL) {
    auto slopes = gradient_.head(architecture.parameters());
    slopes *= static_cast<float>(std::min(1.0, plan_.clip / slopes.norm()));
  }
  const double progress = static_cast<double>(state_.step++) / static_cast<double>(plan_.steps);
  const double rate = plan_.rate * (plan_.anneals ? cosine_schedule(progress) : 1);
  state_.optimizer.update(state_.network, gradient, rate, state_.step);
  if (plan_.constraint) project_weights(state_.network, *plan_.constraint, plan_.radius);

  if (state_.step == 1) state_.first_loss = gradient.back();
  state_.recent_loss += (gradient.back() - state_.recent_loss) /
                        static_cast<double>(std::min<Index>(state_.step, 100));
}

Status Trainer::status() const {
  const bool finished = state_.step >= plan_.steps;
  // A run can come back from an early spike, but one that ends far above its start has failed.
  // Targets have about unit norm, unless they are all zero.
  if (!(state_.recent_loss <= (finished ? 10 : 1e6) * std::max(std::abs(state_.first_loss), 0.1)))
    return Status::diverged;
  if (!finished) return Status::pending;
  return state_.network.parameters.allFinite() ? Status::ok : Status::diverged;
}

}  // namespace phaseline
