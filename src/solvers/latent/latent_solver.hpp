#pragma once

#include "networks/stored_models.hpp"
#include "solvers/latent/posterior.hpp"
#include "solvers/solver.hpp"

namespace phaseline {

/// What the solvers with a generator or a flow share. That is solver.model, or else the signal's.
class LatentSolver : public Solver {
 public:
  LatentSolver(const Settings& settings, bool takes_flows);

  /// With the key `model`.
  static Component<Solver> component(Declaration declaration,
                                     std::function<std::unique_ptr<Solver>(const Settings&)> make);

  bool takes_moduli() const override { return true; }
  void prepare() override;
  /// Null for a flow. Collective.
  const Generator* generator(const Observation& observation) const;
  /// Null for a generator.
  const StoredFlow* flow() const { return flow_ ? &**flow_ : nullptr; }
  bool has_flow() const { return flow_.has_value(); }
  bool has_affine_flow() const { return flow_ && settings_.text(model_key_ + "_kind") == "affine"; }
  /// Whether the signal comes from the same model.
  bool has_true_model() const;

 protected:
  const Settings& settings() const { return settings_; }
  const Link& link() const { return *link_; }
  /// Of so many passes through the model and A, with so many columns each.
  Demand demand_of(double passes, double columns) const;

 private:
  Settings settings_;
  std::unique_ptr<Link> link_;
  std::string model_key_;
  std::optional<LazyFlow> flow_;
  std::optional<Network<float>> trained_;
  mutable std::optional<Generator> generator_;
};

/// The best point that a latent solver has seen.
class LatentIteration : public Iteration {
 public:
  explicit LatentIteration(Space signal) : signal_(std::move(signal)) {}

  Vector estimate() override;
  void amend(Solution& solution) override;

 protected:
  /// Keeps the best column if it is the best so far, and returns whether it is.
  bool consider(const Batch<float>& w, const Batch<float>& x, const Eigen::ArrayXd& energy);
  const Batch<float>& best() const { return w_; }

  Index starts_ = 1;

 private:
  Space signal_;
  Batch<float> w_;
  Eigen::VectorXf x_;
  double energy_ = HUGE_VAL;
};

/// The point of the generator's range that is nearest to x, as far as Gauss-Newton finds from
/// `start` and from a few random latents. Collective.
Vector nearest_in_range(const Generator& generator, const Vector& x, const Vector& start,
                        const Stream& random);

}  // namespace phaseline
