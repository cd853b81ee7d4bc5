#pragma once

#include <memory>

#include "operators/equilibration.hpp"
#include "solvers/greedy/selection.hpp"

namespace phaseline {

class ColumnScreen;

/// (A F)'r, for the F that normalizes the columns, at the entries that a greedy method can act on.
/// With plain columns the others stay zero, which saves most of the product, and changes no choice.
/// Collective.
class Correlations {
 public:
  /// A method that takes one entry at a time can do with a coarser screen.
  Correlations(const Operator& A, double column_energy, bool takes_one);
  ~Correlations();

  /// Starts from a new residual, which must stay as it is, with the entries on `support`.
  /// Writes A F times those to `image`, if there is one.
  void begin(const Vector& r, const Support& support, Vector* image = nullptr);
  /// Adds those of the `count` largest others whose modulus reaches `floor`.
  void add_largest(Index count, double floor = 0);
  const Vector& values() const { return values_; }
  const ColumnFactors& get_factors() const { return factors_; }

 private:
  /// The columns off the support that the screen, with this further margin, cannot rule out.
  std::span<const Index> candidates(Index count, double floor, double slack);

  const Operator& A_;
  std::unique_ptr<ColumnScreen> screen_;
  ColumnFactors factors_;
  const Vector* r_ = nullptr;
  /// The residual of the screen's last pass.
  std::optional<Vector> screened_;
  Support support_;
  Support candidates_;
  std::vector<double> sizes_;
  Vector values_;
};

}  // namespace phaseline
