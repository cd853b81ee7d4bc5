#pragma once

#include <map>

#include "core/array_sink.hpp"
#include "core/random.hpp"
#include "core/registry.hpp"
#include "core/table.hpp"
#include "experiments/trials.hpp"
#include "formulas/intervals.hpp"
#include "solvers/solver.hpp"

namespace phaseline {

class Problem;

/// The rough nanoseconds that every trial costs beside its demand.
inline constexpr double trial_overhead = 2e4;

/// What theory says of one grid point.
struct Theory {
  Row columns;
  /// Rows for tables of this point's own curves, by table.
  std::map<std::string, std::vector<Row>> samples = {};
  /// Curves that figures draw and that points share, by table.
  std::map<std::string, const Table*> curves = {};
};

/// Trials that an adaptive experiment wants next, and the value of its open key in them.
struct Proposal {
  Range trials;
  double position;
};

/// What is measured at one grid point. It knows nothing of scheduling or files.
class Experiment {
 public:
  virtual ~Experiment() = default;

  virtual std::vector<Quantity> quantities() const = 0;
  /// The columns of /points that a run prints when it ends.
  virtual std::vector<std::string> headline() const = 0;
  virtual Demand demand() const = 0;

  /// A pure function of the key and the aim. Also writes the instance to `sink`, if there is one.
  /// Collective, with the same group every time.
  virtual Record trial(const Communicator& group, const TrialKey& key, ArraySink* sink) = 0;

  /// Whether it chooses its trials in rounds. Its first quantity is then their position.
  virtual bool is_adaptive() const { return false; }
  /// The first round that has trials pending, as a pure function of those before it; none once it
  /// is content.
  virtual std::vector<Proposal> propose(const Trials& /*trials*/) const { return {}; }
  /// Sets the position of the trials that follow.
  virtual void aim(double /*position*/) {}

  /// Lets it use the instances that `other` has just drawn. The two differ only in their solvers.
  void share_instances(const Experiment& other) { problem_ = other.problem_; }

  /// Where the trials that follow may keep their state; null for nowhere.
  void use(Bookmark* bookmark) { bookmark_ = bookmark; }

  virtual Row summarize(const Trials& trials) const = 0;
  virtual Theory theory() const = 0;

 protected:
  Experiment() = default;
  explicit Experiment(std::shared_ptr<Problem> problem) : problem_(std::move(problem)) {}

  Bookmark* bookmark() const { return bookmark_; }

  /// That of an experiment with a solver.
  std::shared_ptr<Problem> problem_;

 private:
  Bookmark* bookmark_ = nullptr;
};

const Registry<Experiment>& experiments();

inline Key success_threshold_key() {
  return Key::real("threshold", "1e-4", {0, 1, true, false},
                   "The largest relative l2 error that counts as a solver's success.");
}

inline std::string success_rule(double threshold) {
  return fmt::format("|estimate - x|_2 <= {} |x|_2", threshold);
}

/// Adds NAME, NAME_low and NAME_high.
inline void add_estimate(Row& row, const std::string& name, const Estimate& estimate) {
  row.insert(
      row.end(),
      {{name, estimate.value}, {name + "_low", estimate.low}, {name + "_high", estimate.high}});
}

inline void append(Row& row, const Row& more) { row.insert(row.end(), more.begin(), more.end()); }

}  // namespace phaseline
