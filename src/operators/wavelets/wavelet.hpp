#pragma once

#include <deque>

#include "formulas/levels.hpp"
#include "operators/operator.hpp"
#include "operators/wavelets/padding.hpp"

namespace phaseline {

/// Where the levels lie among the coefficients. Their order does not depend on the ranks.
class CoefficientLayout {
 public:
  /// Coefficients that follow each other in one level.
  struct Run {
    Index level;
    Range local;
    /// The first one's number within its level.
    Index number;
  };

  CoefficientLayout(const Levels& levels, const Communicator& group, Field field);
  const Space& space() const { return space_; }
  const SlabShape& slabs() const { return slabs_; }

  /// Covers this rank's coefficients.
  void for_each_run(const std::function<void(const Run&)>& visit) const;
  /// For each of this rank's coefficients, its level's value.
  std::vector<double> spread(const std::vector<double>& by_level) const;

 private:
  Index steps_;
  SlabShape slabs_;
  Space space_;
};

/// The synthesis from wavelet coefficients to the signal. Sides that the wavelet cannot halve are
/// padded and cropped back, so the rows are always orthonormal, and the columns unless it pads.
class Wavelet : public Operator {
 public:
  Wavelet(const Settings& settings, const Space& signal);
  /// What it keeps, and the rough nanoseconds of a product.
  static double bytes(const Settings& settings);
  static double cost(const Settings& settings);

  const CoefficientLayout& layout() const { return layout_; }
  void multiply(std::span<const double> coefficients, std::span<double> x) const override;
  void multiply_adjoint(std::span<const double> x, std::span<double> coefficients) const override;
  /// The transform of the extended `x`, and its inverse. With `Extension::mean` these two are the
  /// adjoint and the product.
  void decompose(std::span<const double> x, Extension extension,
                 std::span<double> coefficients) const;
  void reconstruct(std::span<const double> coefficients, Extension extension,
                   std::span<double> x) const;

 private:
  Wavelet(const std::string& name, const Levels& levels, const Space& signal);

  /// With the corner that it leaves, and what the later steps make of that.
  struct Stage {
    WaveletStep step;
    Buffer low;
    Buffer coefficients;
  };

  CoefficientLayout layout_;
  FilterBank forward_;
  FilterBank inverse_;
  mutable std::deque<Stage> stages_;
  mutable std::optional<Padding> padding_;
};

/// Builds the wavelet of a problem when it is first needed.
class LazyWavelet {
 public:
  explicit LazyWavelet(Settings settings) : settings_(std::move(settings)) {}
  /// The space must be the same every time. Collective.
  const Wavelet& onto(const Space& signal) const {
    return wavelet_ ? *wavelet_ : wavelet_.emplace(settings_, signal);
  }
  /// Returns coefficients whose product is `x`, with the details of its symmetric extension.
  /// Collective.
  Vector coefficients(const Vector& x) const;

 private:
  Settings settings_;
  mutable std::optional<Wavelet> wavelet_;
};

}  // namespace phaseline
