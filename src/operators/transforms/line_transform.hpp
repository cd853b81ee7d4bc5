#pragma once

#include <memory>
#include <span>

#include "core/vector.hpp"

struct fftw_plan_s;

namespace phaseline {

/// Owns an FFTW plan. All are made by estimate, since measured plans vary in their bits.
class FftwPlan {
 public:
  explicit FftwPlan(fftw_plan_s* plan);
  fftw_plan_s* get() const { return plan_.get(); }

 private:
  struct Destroy {
    void operator()(fftw_plan_s* plan) const;
  };
  std::unique_ptr<fftw_plan_s, Destroy> plan_;
};

/// A transform of one contiguous line, short enough for the cache. `in` and `out` are distinct.
/// It is orthogonal once divided by gain().
class LineTransform {
 public:
  virtual ~LineTransform() = default;
  virtual void forward(const double* in, double* out) const = 0;
  virtual void adjoint(const double* in, double* out) const = 0;
  virtual double gain() const = 0;
};

std::unique_ptr<LineTransform> fourier_line(Index length);
/// The DCT-II.
std::unique_ptr<LineTransform> cosine_line(Index length);
/// In Sylvester's order, for a power of two.
std::unique_ptr<LineTransform> hadamard_line(Index length);

/// The first half of the DFT of a real line, between two buffers of its own.
class RealFourier {
 public:
  explicit RealFourier(Index length);

  std::span<double> signal() const { return signal_.span(); }
  double* spectrum() const { return spectrum_.data(); }
  void forward() const;
  /// Twice the adjoint. Uses up the spectrum.
  void twice_adjoint() const;

 private:
  Buffer signal_;
  Buffer spectrum_;
  FftwPlan forward_;
  FftwPlan backward_;
};

/// exp(-2 pi i turns / period)
Complex root_of_unity(Index turns, Index period);

}  // namespace phaseline
