#pragma once

#include <cmath>
#include <functional>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "core/bookmark.hpp"
#include "core/registry.hpp"
#include "core/status.hpp"
#include "core/table.hpp"
#include "formulas/state_evolution.hpp"
#include "operators/ensemble.hpp"
#include "problems/observation.hpp"

namespace phaseline {

struct Progress {
  /// The method's relative distance from a solution, which the tolerance applies to.
  double residual;
  /// Further steps cannot lower it.
  bool exhausted = false;
  /// A method with a fixed number of steps has taken them.
  bool finished = false;
  /// The step made progress that the residual need not show, such as a fall of the objective. It
  /// resets the count of stalled iterations in `StallDetector`.
  bool is_improving = false;
};

struct Solution {
  Vector estimate;
  Status status;
  Index iterations;
  Index operator_calls;
  /// The residual after each iteration.
  std::vector<double> trace;
  /// What `watch` returned after each, and the time without it.
  std::vector<double> watched = {};
  double seconds = 0;
  std::string message = {};
  /// The estimate on the observation's tape, if the solver has a gradient.
  std::optional<TracedVector> traced = std::nullopt;
  /// What the estimate is made of, such as a latent vector, and what else the solver has counted.
  std::map<std::string, Vector> parts = {};
  std::map<std::string, double> counts = {};
};

/// A method at work on one observation. It only steps; `solve` decides when to stop.
class Iteration {
 public:
  virtual ~Iteration() = default;
  virtual Progress step() = 0;
  virtual Vector estimate() = 0;
  /// The stall window: `StallDetector` tests for a stall when this many steps have lowered the
  /// least residual by under 1%.
  virtual Index patience() const { return std::numeric_limits<Index>::max(); }
  /// All that its next steps depend on; empty if it cannot be stored.
  virtual Listing listing() { return {}; }
  /// Adds what the loop does not know. It is called once, after the last estimate.
  virtual void amend(Solution& /*solution*/) {}
};

/// For a method that does not iterate.
std::unique_ptr<Iteration> answer_at_once(Vector estimate);

/// A budget is a limit that the user set: a solve that reaches one counts by its error. A solve
/// that is still improving at a default limit has the status `undecided`.
struct StoppingRule {
  double tolerance;
  /// The budgets. Each is effectively infinite unless it is set.
  Index max_iterations;
  double max_calls;
  double max_seconds;
  bool has_iteration_budget;
  bool has_product_budget;
  /// The user's replacement for the default stall window.
  std::optional<Index> max_stalled_iterations;
  /// The third argument of `add_keys`; 0 for a solver that does not call it.
  Index nominal_iterations;

  explicit StoppingRule(const Settings& settings);
  /// Returns `keys`, followed by those that every iterative solver takes. `nominal_iterations` is a
  /// count that few solves exceed. It scales the default limits, and is not itself a limit.
  static std::vector<Key> add_keys(std::vector<Key> keys, std::string tolerance,
                                   const std::string& nominal_iterations,
                                   const std::string& residual);

  /// Returns solver.max_iterations if it is set, and otherwise the default limit.
  Index get_iteration_limit() const;
};

/// What is known of A before any is drawn.
struct ProblemSize {
  double N;
  double m;
  Field field;  // of x
  OperatorTraits A;
  Index ranks;

  /// With `in_coefficients`, A includes the wavelet, and N counts its coefficients.
  explicit ProblemSize(const Settings& settings);
  /// The bytes of so many vectors like x and like y.
  double vectors(double like_x, double like_y) const;
  /// Whether a solver can read real columns where they lie.
  bool has_plain_columns() const {
    return A.stores_columns && A.field == Field::real && ranks == 1;
  }
  /// The cost of applying (A A')^-1 to a few digits.
  double gram_cost() const { return A.orthonormal_rows ? 0 : 40 * A.product_cost; }
};

/// What one trial needs.
struct Demand {
  /// Shared out over the group, and needed on each of its ranks.
  double bytes = 0;
  double bytes_each = 0;
  /// Rough nanoseconds on one core.
  double cost = 0;
  /// What was chosen for keys that were left to "auto".
  Row choices = {};
  /// Further trials would only repeat instances, and pass for independent ones.
  double distinct_trials = HUGE_VAL;

  double bytes_per_rank(Index ranks) const {
    return bytes / static_cast<double>(ranks) + bytes_each;
  }
  /// With the drawing of A and its memory.
  Demand plus(const OperatorTraits& A) const {
    return {bytes + A.bytes, bytes_each + A.bytes_each, cost + A.draw_cost, choices};
  }
};

class Solver {
 public:
  explicit Solver(const Settings& settings);
  virtual ~Solver() = default;

  const StoppingRule& rule() const { return rule_; }
  /// Stored with the results.
  virtual std::string objective() const = 0;
  /// Set if its answer is the least l1 norm with A x = y, so that certificates speak for it.
  virtual std::optional<Coefficients> l1_program() const { return std::nullopt; }
  /// Set if it has that program's transition as N grows.
  virtual std::optional<Coefficients> l1_limit() const { return l1_program(); }
  /// The error that theory predicts after each iteration; empty if none applies.
  virtual std::vector<double> predicted_errors(const std::vector<Atom>& /*signal*/) const {
    return {};
  }
  /// Set if its answer is the least l1 norm within this distance of y.
  virtual std::optional<double> allowed_misfit(double /*y_norm*/) const { return std::nullopt; }
  /// Whether it must be told the true support.
  virtual bool is_oracle() const { return false; }
  /// Whether y can be |A x|.
  virtual bool takes_moduli() const { return false; }
  virtual Demand demand() const = 0;
  /// Loads or starts what all its solves share, so that none is timed with it.
  virtual void prepare() {}
  virtual std::unique_ptr<Iteration> start(const Observation& observation) const = 0;

 protected:
  const ProblemSize& size() const { return size_; }

 private:
  StoppingRule rule_;
  ProblemSize size_;
};

/// The one loop that runs every solver. It shows `watch`, if there is one, each iterate.
/// Collective.
Solution solve(const Solver& solver, const Observation& observation,
               const std::function<double(Vector)>& watch = {}, Bookmark* bookmark = nullptr);

/// Keeps the count of A's products since it stood at `earlier`.
void keep_calls(State& state, const Operator& A, Index earlier);

const Registry<Solver>& solvers();

}  // namespace phaseline
