#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/random.hpp"
#include "core/registry.hpp"
#include "core/vector.hpp"
#include "formulas/covering.hpp"
#include "formulas/state_evolution.hpp"

namespace phaseline {

/// The supports and signs of one signal for every k at once. The support at k is the coordinates
/// whose position is below k.
struct NestedSupport {
  std::vector<std::uint32_t> position;  // of this rank's coordinates
  Vector signs;                         // of modulus 1
};

/// What is known of the set that a model's signals lie in.
struct SignalSet {
  enum class Form : std::uint8_t {
    other,
    ball,    // any support, and any direction on it
    sorted,  // any support and signs; the i-th largest modulus is at most scale i^-decay
  };

  /// Contains it. The radius is infinite for unbounded signals.
  SparseBall hull;
  Form form = Form::other;
  Coefficients coefficients = Coefficients::real;
  double scale = 1;
  double decay = 0;
  /// Whether it also holds its signals' shorter multiples.
  bool is_solid = true;
  /// Whether it is the whole hull.
  bool fills_hull = false;
  /// How many signals there are, if they are listed; else 0.
  Index listed = 0;
  /// For the image of a unit ball of latents: their number, and a bound on its Lipschitz constant.
  double latents = 0;
  double lipschitz = 0;
};

class Generator;
class NestedSignal;
class RowFile;

/// What a signal was made from, if it has a generator.
struct Origin {
  const Generator* generator = nullptr;
  std::vector<double> latent = {};
};

/// A distribution of true signals.
class Signal {
 public:
  virtual ~Signal() = default;

  virtual SignalSet set() const = 0;
  /// Null unless it is nested in k.
  virtual const NestedSignal* nested() const { return nullptr; }

  /// The signal of trial number `trial`. Collective.
  virtual Vector draw(const Space& space, const Stream& random, Index trial) const = 0;
  /// That of the latest draw.
  virtual Origin origin() const { return {}; }
  /// Writes these members of an endless independent sample, whole and one after another.
  virtual void sample(const Stream& random, Range members, std::span<double> out) const = 0;
  /// The same, but a listed signal comes up once only.
  virtual void sample_distinct(const Stream& random, Range members, std::span<double> out) const {
    sample(random, members, out);
  }
  /// Returns the rows that `sample` chooses from; null unless the signals are a data set.
  virtual const RowFile* get_row_file() const { return nullptr; }
  /// What sampling keeps on each rank.
  virtual double sampling_bytes() const = 0;
  /// What drawing one keeps on each rank.
  virtual double drawing_bytes() const { return 0; }
};

/// A signal that gains one coordinate with each step in k, and keeps the others' signs.
class NestedSignal : public Signal {
 public:
  /// The law of its moduli, up to scale.
  virtual std::vector<Atom> atoms(Index N) const = 0;
  virtual NestedSupport support(const Space& space, const Stream& random) const = 0;
};

/// A model that has no faster way to sample than to draw its signals one by one.
class DrawnSignal : public Signal {
 public:
  explicit DrawnSignal(const Settings& settings);

  SignalSet set() const override;
  void sample(const Stream& random, Range members, std::span<double> out) const override;
  double sampling_bytes() const override {
    return 8 * sizeof(double) * static_cast<double>(whole_.reals());
  }

 private:
  Space whole_;
};

/// The signal whose coefficients in problem.wavelet come from this model.
std::unique_ptr<Signal> from_coefficients(const Settings& settings,
                                          std::unique_ptr<Signal> coefficients);

const Registry<Signal>& signals();

}  // namespace phaseline
