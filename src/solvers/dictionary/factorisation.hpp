#pragma once

#include "operators/convolution/convolution.hpp"
#include "solvers/dictionary/sparsity.hpp"

namespace phaseline {

/// In samples, down and to the right.
struct Shift {
  Index rows = 0;
  Index columns = 0;

  bool operator==(const Shift&) const = default;
};

/// A signal to be factorised. The vector must outlive it. Collective.
struct Target {
  Target(const AtomLayout& layout, const Vector& samples)
      : y(samples), window(layout, y.space(), y.local()), energy(dot(y, y)) {}

  const Vector& y;
  SignalWindow window;
  double energy;
};

/// Unit atoms, and feasible activations on a working set, with the steps that lower their
/// objective. Only `renew` reads the whole signal. A copy is a trial that can be dropped.
/// All steps are collective.
class Factorisation {
 public:
  /// With no activations, and a working set that will never exceed `capacity`.
  Factorisation(Convolution& convolution, const Target& target, Sparsity sparsity,
                std::vector<double> atoms, Index capacity);

  /// Measures the gap, drops the zeros from the working set, and adds the most promising places.
  void renew();
  /// Improves the activations until their relative gap on the working set is within `tolerance`.
  void code(double tolerance, Index most_steps);
  /// Solves for the atoms, to within `tolerance`. They then move on by `momentum` times their
  /// change since the last solve.
  void fit_atoms(double tolerance, double momentum = 0);

  /// Moves each atom's activations, and the atom the other way. What leaves either frame is lost.
  void shift(const std::vector<Shift>& shifts);
  /// Also clears its activations.
  void replace_atom(Index k, std::span<const double> atom);
  void set_lambda(double lambda) { threshold_ = sparsity_.lambda = lambda; }

  Convolution& convolution() const { return *convolution_; }
  const Target& target() const { return *target_; }
  Factors factors() const { return {*support_, values_, atoms_}; }
  /// The squared norm of each atom's activations.
  std::vector<double> usage() const;

  /// How far the objective lies below that of R = 0, as of the last `code`.
  double gain() const { return gain_; }
  /// A change of the objective over the lesser of the objective and the gain, since the noise in a
  /// long signal would dwarf the gain. It never exceeds 1.
  double relative(double change) const;
  /// The relative duality gap in R, as of the last `renew`.
  double gap() const { return gap_; }
  /// Whether that left out places that could matter, and whether the capacity made it.
  bool is_cut() const { return is_cut_; }
  bool is_full() const { return is_cut_ && support_->space().size >= capacity_; }

 private:
  double scale() const;
  bool has_gap_within(double tolerance, const Vector& b, const Vector& x, const Vector& Gx);
  void set_support(std::vector<Place> places, std::vector<double> values);

  Convolution* convolution_;
  const Target* target_;
  Sparsity sparsity_;
  Index capacity_;
  std::vector<double> atoms_;
  std::vector<double> solved_atoms_;
  std::shared_ptr<const PlaceSet> support_;
  std::vector<double> values_;
  /// The correlation that a place needs to become active.
  double threshold_;
  double curvature_ = 1;
  double gain_ = 0;
  double gap_ = 1;
  bool is_cut_ = true;
};

}  // namespace phaseline
