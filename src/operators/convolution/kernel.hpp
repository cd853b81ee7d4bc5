#pragma once

#include <memory>

#include "operators/convolution/support.hpp"

namespace phaseline {

/// One way to evaluate the multi-convolution and its adjoints, on a tile that fits the cache.
/// `in` holds the samples that atoms at `positions` cover. Around `in` and around a synthesis lie
/// `margin` finite reals, which it may read and spoil.
class Kernel {
 public:
  static Index margin(const AtomLayout& layout) { return layout.span() + 4; }

  virtual ~Kernel() = default;
  virtual void set_atoms(std::span<const double> atoms) = 0;

  /// Adds `factor` times the atoms of the entries, which must all reach these samples.
  virtual void synthesize(double factor, Entries entries, Range samples, double* out) = 0;
  /// Writes a row for each atom. What it holds where no atom fits is arbitrary.
  virtual void correlate(const double* in, Range positions, double* rows) = 0;
  /// The same at some places alone.
  virtual void correlate_at(const double* in, Range positions, std::span<const Place> places,
                            double* out) = 0;
  /// Adds the adjoint in the atoms, which need not be set.
  virtual void add_to_atoms(const double* in, Range positions, Entries entries, double* atoms) = 0;
};

/// An atom at a time.
std::unique_ptr<Kernel> sparse_kernel(const AtomLayout& layout);
/// A tap at a time.
std::unique_ptr<Kernel> direct_kernel(const AtomLayout& layout);
/// By overlap-save, with transforms of this even length, which is at least the span.
std::unique_ptr<Kernel> fourier_kernel(const AtomLayout& layout, Index length);

}  // namespace phaseline
