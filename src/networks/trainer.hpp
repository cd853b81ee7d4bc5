#pragma once

#include "core/communicator.hpp"
#include "core/status.hpp"
#include "networks/lipschitz.hpp"
#include "networks/optimizer.hpp"

namespace phaseline {

/// Puts on the tape the summed loss of the training samples with these numbers. Its pullback adds
/// to the parameters' gradient.
using BatchLoss = std::function<Traced<double>&(Tape&, float* gradient, Range members)>;

/// The keys of [train].
struct TrainingPlan {
  Index samples;
  Index steps;
  Index batch;
  double rate;
  bool anneals;

  std::optional<WeightNorm> constraint;
  double radius;
  double clip;
  Optimizer optimizer;

  explicit TrainingPlan(const Settings& settings);
  static const Declaration& declaration();
};

/// All that a run needs to go on.
struct TrainingState {
  Network<float> network;
  Optimizer optimizer;
  Index step = 0;
  /// The batches' loss: at the first step, and averaged over about the last hundred.
  double first_loss = 0;
  double recent_loss = 0;
};

/// Minibatch descent, with each batch split over the ranks. A step depends only on the state, so
/// a run that is stored and resumed takes the same steps. Collective.
class Trainer {
 public:
  Trainer(TrainingPlan plan, const Architecture& architecture, Communicator group,
          const Stream& random);

  void step(const BatchLoss& batch_loss);
  /// `pending` until it has finished or diverged.
  Status status() const;

  TrainingState& state() { return state_; }
  const TrainingState& state() const { return state_; }

 private:
  /// The samples of the next step. Each pass takes the same batches, in a new order.
  Range next_batch() const;

  TrainingPlan plan_;
  Communicator group_;
  Stream order_;
  TrainingState state_;
  /// With the loss at its end, so that one sum serves both.
  Eigen::VectorXf gradient_;
};

}  // namespace phaseline
