#pragma once

#include "networks/model_file.hpp"
#include "solvers/solver.hpp"

namespace phaseline {

/// What `phaseline train` teaches a network. Samples are drawn again from their streams whenever
/// they are needed. That of the training set is named "training"; any other is fresh.
class Lesson {
 public:
  /// One that is not `iterative` is finished by set_up.
  Lesson(const Settings& settings, Architecture architecture, bool iterative = true);
  virtual ~Lesson() = default;

  const Architecture& architecture() const { return architecture_; }
  const TrainingPlan& plan() const { return plan_; }
  Index validation_samples() const { return validation_samples_; }
  /// Of training, and of measuring both losses.
  virtual Demand demand() const;

  /// Returns a trainer at its first step. The rest needs this first, and all of it is collective.
  Trainer begin(const Communicator& group, const TrialKey& key);
  virtual void step(Trainer& trainer) const = 0;
  /// The mean over the first `count` of a stream.
  virtual double loss(const Network<float>& network, std::string_view stream,
                      Index count) const = 0;
  /// What that is, such as "bits per dimension".
  virtual std::string loss_name() const = 0;
  /// All but the settings, the status and the history.
  virtual ModelRecord record() const = 0;
  /// Adds what else the model's file should hold. Only the root calls it.
  virtual void save(const hdf5::File& /*file*/) const {}

  /// Calls `visit` with blocks that make up this rank's share of so many samples.
  void for_each_block(Index count, const std::function<void(Range)>& visit) const;

 protected:
  /// Draws what the samples need, and improves the random start.
  virtual void set_up(const TrialKey& key, Network<float>& network) = 0;

  const Communicator& group() const { return *group_; }
  Stream stream_named(std::string_view name) const { return random_.fork(name); }
  Index block() const { return block_; }

 private:
  Architecture architecture_;
  TrainingPlan plan_;
  Index validation_samples_;
  Index block_;
  std::optional<Communicator> group_;
  Stream random_{0};
};

/// With this split, for the signal and the noise that have splits.
Settings in_split(const Settings& settings, const std::string& split);

/// By the network that they train.
const Registry<Lesson>& lessons();

/// The keys `depth`, `width`, `hidden` and `activation`, and the widths that they give.
std::vector<Key> hidden_layer_keys(const std::string& width, const std::string& activation);
std::vector<Index> hidden_widths(const Settings& settings);
Key activation_key(std::string name, std::string fallback, std::string help);

}  // namespace phaseline
