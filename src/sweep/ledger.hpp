#pragma once

#include <deque>
#include <map>
#include <optional>

#include "experiments/experiment.hpp"
#include "io/solver_sources.hpp"

namespace phaseline {

/// Trials of one point, which is named by its place in the ledger.
struct Stretch {
  Index point;
  Range trials;
  /// Where an adaptive experiment aims them.
  double position = std::numeric_limits<double>::quiet_NaN();
};

/// Every point of a study with its finished trials, in memory.
class Ledger {
 public:
  struct Point {
    Settings settings;
    /// How many trials the input asks for; a cap, if the experiment is adaptive.
    Index planned;
    Trials trials;
    /// Where each of its quantities stands among the ledger's.
    std::vector<std::size_t> columns;
    /// Null unless the experiment is adaptive.
    std::unique_ptr<Experiment> proposer;
    /// Kept, since a long run writes it many times.
    mutable std::optional<Theory> theory = std::nullopt;

    /// The trials that are this job's, if it is a shard.
    std::optional<Range> share = std::nullopt;

    /// The planned trials that are this job's.
    Range own() const { return share ? overlap(*share, {0, planned}) : Range{0, planned}; }
    /// Takes other settings with the same identity.
    void adopt(const Settings& wanted);
    /// How many trials it needs, as far as is known.
    Index wanted() const;
  };

  /// The place of the point with this identity, which is added if it is new.
  Index find_or_add(const Settings& settings);

  Index size() const { return std::ssize(points_); }
  Point& operator[](Index point) { return points_[point]; }
  const Point& operator[](Index point) const { return points_[point]; }
  /// Those of any point.
  const std::vector<Quantity>& quantities() const { return quantities_; }

  /// The places in the order of the result, which depends on the points' settings alone.
  std::vector<Index> in_order() const;
  /// The planned trials that have not run, or that crashed.
  std::vector<Stretch> outstanding() const;
  /// Those of an adaptive point's present round that have not run.
  std::vector<Stretch> next_round(Index point) const;
  /// All that have run, in the order of the result.
  std::vector<Stretch> finished() const;
  Index count(Status status) const;
  bool is_adaptive() const;

  /// What the external solvers had loaded when they computed the trials.
  SolverSources solver_sources;

 private:
  std::deque<Point> points_;
  std::map<std::string, Index> by_identity_;
  std::vector<Quantity> quantities_;
};

Index trial_count(const std::vector<Stretch>& stretches);

}  // namespace phaseline
