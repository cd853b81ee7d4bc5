#pragma once

#include "core/halo.hpp"
#include "operators/wavelets/filter_bank.hpp"

namespace phaseline {

/// A row-major array whose rows, or slabs, are shared out over ranks. Absent sides are 1.
struct SlabShape {
  Index rows;
  Index lines;
  Index entries;
  Range own;
  Index width;

  Index line_reals() const { return entries * width; }
  Index slab_reals() const { return lines * line_reals(); }
  Index own_reals() const { return own.count * slab_reals(); }
  /// The low coefficients of a step: those of the even rows, in the first half of the other sides.
  SlabShape corner() const;
};

/// One halving of every side, and its inverse. Along the first side the low and high coefficients
/// take turns, so that no row ever changes its rank. All collective.
class WaveletStep {
 public:
  WaveletStep(const Communicator& group, SlabShape shape, const FilterBank& forward,
              const FilterBank& inverse);

  void analyse(const double* x, double* coefficients);
  /// The corner of the coefficients is read from `low`.
  void synthesise(const double* coefficients, const double* low, double* x);

  void take_corner(const double* coefficients, double* low) const;
  void put_corner(const double* low, double* coefficients) const;

  /// The most entries that a filter bank is asked for at once in one dimension.
  static constexpr Index chunk = 512;

 private:
  void analyse_line(double* coefficients) const;
  void synthesise_line(double* x) const;
  void combine_rows(Index row) const;
  /// Transforms the remaining sides of `slab_`.
  void finish_slab(const FilterBank& bank, double* out) const;
  void for_corner_lines(auto visit) const;

  SlabShape shape_;
  const FilterBank& forward_;
  const FilterBank& inverse_;
  Halo signal_;
  Halo details_;
  Halo low_;
  Buffer slab_;
  Buffer line_;
};

}  // namespace phaseline
