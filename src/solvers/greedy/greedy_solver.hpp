#pragma once

#include "solvers/greedy/greedy_scaling.hpp"

namespace phaseline {

/// What the solvers that are told the sparsity share.
class GreedySolver : public Solver {
 public:
  explicit GreedySolver(const Settings& settings);

  /// Throws SettingError if it is not told.
  static Index sparsity(const Settings& settings);
  static std::vector<Key> keys(std::vector<Key> own, const std::string& nominal_iterations);

  std::string objective() const override;

 protected:
  Index k() const { return k_; }
  /// Starts `method` through `GreedyScaling`.
  std::unique_ptr<Iteration> start_scaled(const Observation& observation,
                                          const IterationFactory& method) const {
    return scaling_.start(*this, size().A, observation, method);
  }
  /// Of so many correlations with a residual, and so many products with a sparse vector.
  Demand demand_of(double passes, double sparse_products) const;

 private:
  Index k_;
  GreedyScaling scaling_;
};

}  // namespace phaseline
