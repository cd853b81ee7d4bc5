#pragma once

#include <functional>

#include "operators/convolution/cost_model.hpp"
#include "operators/convolution/kernel.hpp"

namespace phaseline {

/// Activations and atoms, whose multi-convolution is the sum of R_k * D_k.
struct Factors {
  const PlaceSet& support;
  std::span<const double> values;
  std::span<const double> atoms;
};

/// The multi-convolution and its adjoints, over a signal that is shared out. It works a tile at a
/// time, and holds nothing as long as the signal. All products are collective.
class Convolution {
 public:
  /// A tile of the residual y - R (x) D.
  struct Tile {
    Range positions;
    /// The sample at the first position. Those that atoms at the positions cover follow it.
    double* residual;
    /// The indices of this rank's activations that lie in it.
    Range own;
  };

  /// The cost model chooses each evaluation, unless one is `forced`.
  Convolution(const AtomLayout& layout, Space signal, std::optional<Evaluation> forced = {});

  const AtomLayout& layout() const { return layout_; }
  const Space& signal() const { return signal_; }
  const ConvolutionCosts& costs() const { return costs_; }

  /// out += factor R (x) D
  void synthesize(double factor, const Factors& factors, std::span<double> out);
  /// The adjoint in R, on the support.
  void correlate(const SignalWindow& y, const PlaceSet& support, std::span<const double> atoms,
                 std::span<double> out);
  /// That adjoint of R (x) D itself.
  void gram(const Factors& factors, std::span<double> out);
  /// The adjoint in D, on every rank.
  std::vector<double> correlate_atoms(const SignalWindow& y, const PlaceSet& support,
                                      std::span<const double> values);

  /// Shows `visit` every tile, with the adjoint in R of its residual: a row for each atom, which
  /// is zero where no atom fits.
  void scan(const SignalWindow& y, const Factors& factors,
            const std::function<void(const Tile&, double* rows)>& visit);
  /// Shows `visit` the tiles that hold activations, each with `extra` more samples on either side.
  /// That must be below the span.
  void around_activations(const SignalWindow& y, const Factors& factors, Index extra,
                          const std::function<void(const Tile&)>& visit);
  /// Shows `visit` each tile's energies of y under an atom, which are zero where none fits.
  void window_energies(const SignalWindow& y,
                       const std::function<void(Range positions, const double*)>& visit);

  /// How often it has correlated at all places.
  Index scans() const { return scans_; }

 private:
  struct Prepared {
    std::unique_ptr<Kernel> kernel;
    std::vector<double> atoms;
  };

  Evaluation evaluation(Index activations) const {
    return forced_.value_or(costs_.cheapest(activations));
  }
  /// With these atoms, unless there are none.
  Kernel& kernel(Index activations, std::span<const double> atoms = {});
  double* samples() const { return samples_.data() + Kernel::margin(layout_); }
  Range covered(Range positions) const {
    return {positions.first, positions.count + layout_.span() - 1};
  }
  Range reaching(Range samples) const {
    return {samples.first - layout_.span() + 1, samples.count + layout_.span() - 1};
  }
  void for_each_tile(auto visit) const;
  void for_each_cluster(const PlaceSet& support, auto visit) const;
  void clear_unfit(Range positions, Index rows);

  AtomLayout layout_;
  Space signal_;
  ConvolutionCosts costs_;
  std::optional<Evaluation> forced_;
  std::array<Prepared, 3> kernels_;
  Buffer samples_;
  Buffer rows_;
  Index scans_ = 0;
};

}  // namespace phaseline
