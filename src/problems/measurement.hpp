#pragma once

#include "core/random.hpp"
#include "core/registry.hpp"
#include "core/vector.hpp"

// What stands between A x and the data: y = link(A x) + noise.
namespace phaseline {

/// A function of each entry of u = A x, whose entries are of the type `field`.
class Link {
 public:
  /// What y cannot tell about x.
  enum class Loss : std::uint8_t { nothing, phase, length };

  virtual ~Link() = default;
  virtual bool is_linear() const { return false; }
  virtual Loss loses() const { return Loss::nothing; }
  virtual Field output(Field field) const { return field; }

  virtual void apply(std::span<const double> u, Field field, std::span<double> y) const = 0;
  /// For each real of u, the slope in it of the real of y that it goes into.
  virtual void slopes(std::span<const double> u, Field field, std::span<double> out) const = 0;
};

/// What is known of the noise's norm before it is drawn.
struct NoiseLevel {
  /// It never exceeds this.
  double bound = 0;
  /// It seldom exceeds this, plus `share` times the norm of the noisy y.
  double likely = 0;
  double share = 0;

  double likely_for(double y_norm) const { return likely + share * y_norm; }
};

class RowFile;

class Noise {
 public:
  virtual ~Noise() = default;
  virtual NoiseLevel level() const = 0;
  /// `y` holds this rank's part of each of these members of a sample. A single instance is member
  /// 0, and only that can be spread over ranks. Collective.
  virtual void add_to(std::span<double> y, const Space& space, Range members,
                      const Stream& random) const = 0;
  /// Returns the rows that `add_to` chooses from; null unless the noise is a data set.
  virtual const RowFile* get_row_file() const { return nullptr; }
};

const Registry<Link>& links();
const Registry<Noise>& noises();

}  // namespace phaseline
