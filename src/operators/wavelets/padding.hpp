#pragma once

#include <cstdint>

#include "core/vector.hpp"
#include "operators/wavelets/wavelet_step.hpp"

namespace phaseline {

/// What fills the padding at the far end of each side. Both keep a constant constant.
enum class Extension : std::uint8_t {
  /// The signal's mean. A constant is then added everywhere, so that the extension preserves the
  /// norm. Cropping is its adjoint, and so its inverse.
  mean,
  /// The mirror image of the signal's end. Cropping only discards the padding.
  symmetric,
};

/// Moves a signal, however it is shared out, into whole slabs of a larger array, and back.
/// All collective.
class Padding {
 public:
  Padding(const Space& signal, SlabShape sides, SlabShape padded);

  /// This rank's part of the larger array.
  double* padded() const { return buffer_.data(); }
  void pad(const double* x, Extension extension);
  void crop(double* x, Extension extension);

 private:
  void copy_in(const double* x);
  void copy_out(double* x);
  void mirror_within_slabs();
  void mirror_slabs();

  Communicator group_;
  Index signal_size_;
  Index padded_size_;
  Range local_;
  SlabShape sides_;
  SlabShape padded_;
  Buffer buffer_;
  Halo entries_;
  Halo slabs_;
  Halo mirrored_slabs_;
};

}  // namespace phaseline
