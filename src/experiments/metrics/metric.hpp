#pragma once

#include "experiments/experiment.hpp"
#include "problems/problem.hpp"

namespace phaseline {

/// Columns of a recovery that only some problems or solvers have.
class Metric {
 public:
  virtual ~Metric() = default;

  virtual std::vector<Quantity> quantities() const = 0;
  /// In that order. Collective.
  virtual std::vector<double> measure(const Instance& instance, const Solution& solution,
                                      const TrialKey& trial) = 0;
  virtual void add_theory(Theory& /*theory*/) const {}
  virtual Demand demand() const { return {}; }
};

/// One grid point, for a metric to decide whether it applies.
struct Subject {
  const Settings& settings;
  const Problem& problem;
  const Solver& solver;
};

std::vector<std::unique_ptr<Metric>> metrics_for(const Subject& subject);

}  // namespace phaseline
