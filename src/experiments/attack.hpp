#pragma once

#include "solvers/solver.hpp"

namespace phaseline {

/// Decides when an ascent ends. With a budget, it takes that many steps. Without one, it takes
/// `nominal_steps`, and goes on while the second half of its steps raised its value by over 1%.
class AscentLimit {
 public:
  static constexpr Index nominal_steps = 50;
  static constexpr Index default_max_steps = 20 * nominal_steps;

  explicit AscentLimit(std::optional<Index> budget) : budget_(budget) {}

  /// Records the value that the ascent has reached, and returns whether it may take another step.
  bool allow_step(double value);
  bool has_budget() const { return budget_.has_value(); }
  /// Whether `default_max_steps` ended an ascent that was still improving.
  bool is_undecided() const { return is_undecided_; }

 private:
  std::optional<Index> budget_;
  std::vector<double> values_;
  bool is_undecided_ = false;
};

/// The change d(r) = f(y + A r) - f(y) in a solver's answer, and searches for an r that makes it
/// large (Antun, Renna, Poon, Adcock and Hansen, 2020). All collective.
class Attack {
 public:
  struct Probe {
    Vector r;
    Vector change;
    double size;  // of the change
    /// Holds the solve, if it was traced, until its gradient is taken.
    std::unique_ptr<VectorTape> tape = nullptr;
    std::optional<TracedVector> traced = std::nullopt;
  };
  struct Momentum {
    double rate;
    double penalty;
    double momentum;
  };

  /// Solves for the clean data. `tape_bytes` is a segment of the tape.
  Attack(const Solver& solver, const Observation& observation, double tape_bytes);

  const Solution& clean() const { return clean_; }
  bool has_gradient() const { return has_gradient_; }
  /// Of perturbed data, so far.
  Index solves() const { return solves_; }
  /// The message of the first solve, clean or perturbed, that ended as undecided.
  const std::optional<std::string>& get_undecided_message() const { return undecided_message_; }

  Probe probe(Vector r, bool traces = false);
  /// That of |d(r)|^2 / 2, for a probe that traces.
  Vector gradient(Probe& probe) const;
  /// Uniform on the sphere of this radius.
  Vector random_perturbation(double radius, const Stream& random) const;

  /// Gradient ascent on the sphere |r| = radius, with one solve a step.
  Probe ascend_on_sphere(double radius, AscentLimit& limit, const Stream& random);
  /// Ascent on |d|^2 / 2 - penalty |r|^2 / 2 from `start`, until |r| reaches the radius.
  Probe ascend_with_momentum(Vector start, double radius, Momentum rule, AscentLimit& limit);
  /// On the sphere too, from the solver's answers alone.
  Probe search_without_gradient(double radius, Index steps, const Stream& random);

 private:
  const Solver& solver_;
  Observation data_;
  double tape_bytes_;
  bool has_gradient_ = false;
  Solution clean_;
  Index solves_ = 0;
  std::optional<std::string> undecided_message_;
};

}  // namespace phaseline
