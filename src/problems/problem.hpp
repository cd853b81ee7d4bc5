#pragma once

#include "core/array_sink.hpp"
#include "operators/ensemble.hpp"
#include "problems/measurement.hpp"
#include "problems/observation.hpp"
#include "problems/operator_source.hpp"
#include "problems/signal.hpp"

namespace phaseline {

/// Valid until its problem draws again.
struct Instance {
  const Operator& A;
  Vector truth;
  Vector y;
  bool has_columns;
  Link::Loss loss;
  Origin origin;
  Stream solver_random;

  Observation observation() const {
    return {.A = A, .y = y, .generator = origin.generator, .random = solver_random};
  }
  /// Gives the estimate the signal's sign, phase or length, if the link loses that.
  void align(Vector& estimate) const;
  /// Relative, in the l2 norm; absolute for a zero signal.
  double error(const Vector& estimate) const;
  /// Writes x, y, the chosen rows and, where it fits, A.
  void save(ArraySink& sink) const;
};

/// 1 in the reals of each nonzero entry.
Vector support_of(const Vector& x);

/// Draws instances. Each part has a stream of its own, keyed by the sizes that it reads, so A does
/// not depend on k, nor x on m. Drawing is collective.
class Problem {
 public:
  explicit Problem(const Settings& settings);

  /// The keys of the [problem] section.
  static const Declaration& declaration();

  Index N() const { return N_; }
  Index m() const { return m_; }
  Field field() const { return field_; }
  Field data_field() const { return link_->output(operator_traits().field); }
  OperatorTraits operator_traits() const { return operators_.traits(); }
  bool has_fixed_operator() const { return operators_.is_fixed(); }
  bool is_linear() const { return link_->is_linear(); }
  NoiseLevel noise_level() const { return noise_->level(); }
  bool is_exactly_linear() const { return is_linear() && noise_level().bound == 0; }
  const Signal& signal() const { return *signal_; }
  /// Null for other signals.
  const NestedSignal* nested_signal() const { return signal_->nested(); }

  /// Draws nothing if it has just drawn this trial.
  const Instance& draw(const Communicator& group, const TrialKey& trial);
  const Operator& draw_operator(const Communicator& group, const TrialKey& trial);
  /// The rest of the instance, for the operator of the same trial.
  Instance measure(const Operator& A, const TrialKey& trial) const;
  NestedSupport draw_support(const Space& space, const TrialKey& trial) const;

  /// Writes these members of an endless sample of pairs (x, y), for an operator on one rank.
  void sample(const Operator& A, const Stream& random, Range members, std::span<double> x,
              std::span<double> y) const;
  /// Whether the signal or the noise comes from the rows of a file, which `sample` repeats.
  bool has_data_set() const {
    return signal_->get_row_file() != nullptr || noise_->get_row_file() != nullptr;
  }
  /// Returns up to `max_count` members below `end` of that sample, in which no row of a data set
  /// occurs twice. They are independent draws from the population that the rows were drawn from.
  std::vector<Index> find_independent_members(const Stream& random, Index end,
                                              Index max_count) const;

 private:
  Stream signal_stream(const TrialKey& trial) const {
    return trial.stream().fork("signal").fork(N_);
  }

  /// From u = A x, which it uses up.
  void observe(std::span<double> u, const Space& range, Range members, const Stream& random,
               std::span<double> y) const;

  OperatorSource operators_;
  Index N_;
  Index m_;
  Field field_;
  std::unique_ptr<Signal> signal_;
  std::unique_ptr<Link> link_;
  std::unique_ptr<Noise> noise_;
  bool noise_comes_first_;
  std::optional<Instance> instance_;
  TrialKey drawn_{};
};

}  // namespace phaseline
