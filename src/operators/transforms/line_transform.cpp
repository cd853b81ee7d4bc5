#include "operators/transforms/line_transform.hpp"

#include <fftw3.h>

#include <numbers>
#include <vector>

#include "core/errors.hpp"
#include "operators/transforms/quad.hpp"

namespace phaseline {
namespace {

fftw_complex* as_fftw(const double* reals) {
  return reinterpret_cast<fftw_complex*>(const_cast<double*>(reals));
}

class FourierLine : public LineTransform {
 public:
  explicit FourierLine(Index length)
      : length_(length), forward_(plan(FFTW_FORWARD)), backward_(plan(FFTW_BACKWARD)) {}

  // A plan serves any arrays that are aligned to 16 bytes, as all complex entries are.
  void forward(const double* in, double* out) const override {
    fftw_execute_dft(forward_.get(), as_fftw(in), as_fftw(out));
  }
  void adjoint(const double* in, double* out) const override {
    fftw_execute_dft(backward_.get(), as_fftw(in), as_fftw(out));
  }
  double gain() const override { return std::sqrt(length_); }

 private:
  fftw_plan plan(int sign) const {
    const Buffer in(2 * length_);
    const Buffer out(2 * length_);
    return fftw_plan_dft_1d(static_cast<int>(length_), as_fftw(in.data()), as_fftw(out.data()),
                            sign, FFTW_ESTIMATE);
  }

  Index length_;
  FftwPlan forward_;
  FftwPlan backward_;
};

/// FFTW's own DCT has no vectorised kernels; its real DFT has.
class CosineLine : public LineTransform {
 public:
  explicit CosineLine(Index length) : length_(length), dft_(length) {
    for (Index k = 0; k <= length / 2; ++k) shifts_.push_back(root_of_unity(k, 4 * length));
  }

  // With z the conjugate of the shifted spectrum, entry k is Re z_k and entry n - k is Im z_k.
  // From k = 1 on, that is Makhoul's order once more.
  void forward(const double* in, double* out) const override {
    to_makhoul_order(in, dft_.signal().data(), length_);
    dft_.forward();
    double* z = dft_.spectrum();
    reflect(z, shifts_.data(), z, std::ssize(shifts_));
    out[0] = z[0] / std::numbers::sqrt2;
    to_makhoul_order(z + 2, out + 1, length_ - 1);
  }

  void adjoint(const double* in, double* out) const override {
    double* z = dft_.spectrum();
    z[0] = in[0] / std::numbers::sqrt2;
    z[1] = 0;
    if (length_ % 2 == 0) z[length_ + 1] = 0;
    from_makhoul_order(in + 1, z + 2, length_ - 1);
    reflect(z, shifts_.data(), z, std::ssize(shifts_), 0.5);
    dft_.twice_adjoint();
    from_makhoul_order(dft_.signal().data(), out, length_);
  }

  double gain() const override { return std::sqrt(static_cast<double>(length_) / 2); }

 private:
  Index length_;
  RealFourier dft_;
  std::vector<Complex> shifts_;
};

class HadamardLine : public LineTransform {
 public:
  explicit HadamardLine(Index length) : length_(length) {}

  void forward(const double* in, double* out) const override {
    Index half = 1;
    if (length_ >= 16) {
      for (Index i = 0; i < length_; i += 16) first_sixteen(in + i, out + i);
      half = 16;
    } else {
      std::copy_n(in, length_, out);
    }
    for (; 4 * half <= length_; half *= 4) {
      for (double* block = out; block < out + length_; block += 4 * half) {
#pragma omp simd
        for (Index i = 0; i < half; ++i) {
          butterfly(block[i], block[i + half], block[i + 2 * half], block[i + 3 * half]);
        }
      }
    }
    if (half == length_) return;
#pragma omp simd
    for (Index i = 0; i < half; ++i) butterfly(out[i], out[i + half]);
  }

  void adjoint(const double* in, double* out) const override { forward(in, out); }
  double gain() const override { return std::sqrt(length_); }

 private:
  template <class T>
  static void butterfly(T& a, T& b) {
    const T difference = a - b;
    a += b;
    b = difference;
  }

  template <class T>
  static void butterfly(T& a, T& b, T& c, T& d) {
    butterfly(a, b);
    butterfly(c, d);
    butterfly(a, c);
    butterfly(b, d);
  }

  /// The four shortest strides, in registers.
  static void first_sixteen(const double* in, double* out) {
    const auto within = [in](int at) {
      Quad v = load(in + at);
      v = Quad{v[1], v[0], v[3], v[2]} + v * Quad{1, -1, 1, -1};
      return Quad{v[2], v[3], v[0], v[1]} + v * Quad{1, 1, -1, -1};
    };
    auto a = within(0);
    auto b = within(4);
    auto c = within(8);
    auto d = within(12);
    butterfly(a, b, c, d);
    store(a, out);
    store(b, out + 4);
    store(c, out + 8);
    store(d, out + 12);
  }

  Index length_;
};

}  // namespace

FftwPlan::FftwPlan(fftw_plan plan) : plan_(plan) {
  if (plan == nullptr) throw Error("FFTW found no plan");
}

void FftwPlan::Destroy::operator()(fftw_plan plan) const { fftw_destroy_plan(plan); }

RealFourier::RealFourier(Index length)
    : signal_(length),
      spectrum_(2 * (length / 2 + 1)),
      forward_(fftw_plan_dft_r2c_1d(static_cast<int>(length), signal_.data(),
                                    as_fftw(spectrum_.data()), FFTW_ESTIMATE | FFTW_DESTROY_INPUT)),
      backward_(fftw_plan_dft_c2r_1d(static_cast<int>(length), as_fftw(spectrum_.data()),
                                     signal_.data(), FFTW_ESTIMATE)) {}

void RealFourier::forward() const { fftw_execute(forward_.get()); }

void RealFourier::twice_adjoint() const {
  // FFTW counts each entry twice, for its mirror image, but for the real ones at the ends,
  // whose imaginary parts it ignores.
  spectrum()[0] *= 2;
  if (signal_.size() % 2 == 0) spectrum()[signal_.size()] *= 2;
  fftw_execute(backward_.get());
}

Complex root_of_unity(Index turns, Index period) {
  return std::polar(1.0, -2 * std::numbers::pi * static_cast<double>(turns % period) /
                             static_cast<double>(period));
}

std::unique_ptr<LineTransform> fourier_line(Index length) {
  return std::make_unique<FourierLine>(length);
}
std::unique_ptr<LineTransform> cosine_line(Index length) {
  return std::make_unique<CosineLine>(length);
}
std::unique_ptr<LineTransform> hadamard_line(Index length) {
  return std::make_unique<HadamardLine>(length);
}

}  // namespace phaseline
