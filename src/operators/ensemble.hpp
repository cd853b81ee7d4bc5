#pragma once

#include <cstdint>

#include "core/random.hpp"
#include "core/registry.hpp"
#include "operators/operator.hpp"

namespace phaseline {

/// How much of the Gaussian theory of l1 recovery carries over to an ensemble.
enum class Universality : std::uint8_t {
  none,
  asymptotic,  // the limiting curve
  exact,       // the null space is uniformly distributed, so the finite-N law too
};

struct OperatorTraits {
  /// Of the entries, and so of y.
  Field field = Field::real;
  Universality universality = Universality::none;
  bool orthonormal_rows = false;
  /// The norm, or a bound that is usually reached; 0 if it must be estimated.
  double largest_gain = 0;
  /// Near enough to an i.i.d. Gaussian matrix for AMP's state evolution.
  bool independent_entries = false;
  /// The typical squared length of a column.
  double column_energy = 1;
  /// Answers only a limited number of products, so its columns cannot be read.
  bool limited = false;
  bool stores_columns = false;
  /// The same matrix whatever the stream.
  bool deterministic = false;
  /// Its entries depend on the products that it is asked for, so no two solvers can share one.
  bool adapts = false;
  /// Shared out over the group, and needed on each of its ranks.
  double bytes = 0;
  double bytes_each = 0;
  /// Rough nanoseconds on one core. They order the work and choose between methods.
  double draw_cost = 0;
  double product_cost = 0;
};

/// A distribution of m by N operators.
class Ensemble {
 public:
  virtual ~Ensemble() = default;
  virtual OperatorTraits traits() const = 0;
  /// Valid until the next draw, which reuses its memory. Collective.
  virtual const Operator& draw(const Communicator& group, const Stream& random) = 0;
};

const Registry<Ensemble>& ensembles();

/// The ensemble that the settings name, acting on the signal's field.
std::unique_ptr<Ensemble> make_ensemble(const Settings& settings);

/// The seed whose first trial gives A, if that is held fixed.
inline Index operator_seed(const Settings& settings) {
  return settings.integer(settings.has("operator.seed") ? "operator.seed" : "seed");
}

/// All that decides which matrix a fixed operator is.
Settings operator_identity(const Settings& settings);

inline Field field_of(const Settings& settings, std::string_view flag) {
  return settings.is_on(flag) ? Field::complex : Field::real;
}

inline Key complex_entries_key() {
  return Key::flag("complex", "signal.complex",
                   "Draws real and imaginary parts, of half the variance each.");
}

/// For ensembles that choose their rows from an N by N matrix.
inline void require_at_most_square(const Settings& settings) {
  const Index m = settings.integer("problem.m");
  const Index N = settings.integer("problem.N");
  if (m > N) {
    throw SettingError("problem.m", "{} needs m <= N, but m = {} and N = {}",
                       settings.text("operator.name"), m, N);
  }
}

}  // namespace phaseline
