#include "core/stencil.hpp"
#include "operators/convolution/kernel.hpp"
#include "operators/transforms/line_transform.hpp"

namespace phaseline {
namespace {

/// Works on whole rows of activations, one for each atom.
class DenseKernel : public Kernel {
 public:
  explicit DenseKernel(const AtomLayout& layout) : layout_(layout) {}

  void correlate_at(const double* in, Range positions, std::span<const Place> places,
                    double* out) override {
    rows_.resize(layout_.atoms * positions.count);
    correlate(in, positions, rows_.data());
    for (const Place place : places) *out++ = rows_[index_of(place, positions)];
  }

 protected:
  const double* expand(double factor, Entries entries, Range positions) {
    rows_.assign(layout_.atoms * positions.count, 0);
    for (Index i = 0; i < entries.size(); ++i)
      rows_[index_of(entries.places[i], positions)] = factor * entries.values[i];
    return rows_.data();
  }
  Range reaching(Range samples) const {
    return {samples.first - layout_.span() + 1, samples.count + layout_.span() - 1};
  }

  AtomLayout layout_;

 private:
  static Index index_of(Place place, Range positions) {
    return place.atom * positions.count + place.position - positions.first;
  }

  std::vector<double> rows_;
};

class DirectKernel : public DenseKernel {
 public:
  explicit DirectKernel(const AtomLayout& layout) : DenseKernel(layout), sources_(layout.taps()) {
    for (Index tap = 0; tap < layout.taps(); ++tap) offsets_.push_back(layout.offset(tap));
  }

  void set_atoms(std::span<const double> atoms) override {
    atoms_.assign(atoms.begin(), atoms.end());
  }

  void synthesize(double factor, Entries entries, Range samples, double* out) override {
    const Range positions = reaching(samples);
    const double* rows = expand(factor, entries, positions);
    for (Index k = 0; k < layout_.atoms; ++k) {
      weighted_sum(shifted(rows + k * positions.count + layout_.span() - 1, -1),
                   &atoms_[k * layout_.taps()], std::span(out, samples.count), true);
    }
  }

  void correlate(const double* in, Range positions, double* rows) override {
    const std::span sources = shifted(in, 1);
    for (Index k = 0; k < layout_.atoms; ++k) {
      weighted_sum(sources, &atoms_[k * layout_.taps()],
                   std::span(rows + k * positions.count, positions.count));
    }
  }

  void add_to_atoms(const double* in, Range positions, Entries entries, double* atoms) override {
    const double* rows = expand(1, entries, positions);
    const std::span sources = shifted(in, 1);
    for (Index k = 0; k < layout_.atoms; ++k) {
      add_correlations(sources, std::span(rows + k * positions.count, positions.count),
                       atoms + k * layout_.taps());
    }
  }

 private:
  std::span<const double* const> shifted(const double* origin, Index direction) {
    for (std::size_t tap = 0; tap < sources_.size(); ++tap)
      sources_[tap] = origin + direction * offsets_[tap];
    return sources_;
  }

  std::vector<Index> offsets_;
  std::vector<const double*> sources_;
  std::vector<double> atoms_;
};

class FourierKernel : public DenseKernel {
 public:
  FourierKernel(const AtomLayout& layout, Index length)
      : DenseKernel(layout),
        length_(length),
        hop_(length - layout.span() + 1),
        bins_(length / 2 + 1),
        fourier_(length),
        spectra_(layout.atoms * bins_),
        held_(bins_) {}

  void set_atoms(std::span<const double> atoms) override {
    for (Index k = 0; k < layout_.atoms; ++k) {
      std::ranges::fill(fourier_.signal(), 0);
      for (Index tap = 0; tap < layout_.taps(); ++tap)
        fourier_.signal()[layout_.offset(tap)] = atoms[k * layout_.taps() + tap] / length();
      fourier_.forward();
      std::copy_n(spectrum(), bins_, &spectra_[k * bins_]);
    }
  }

  void synthesize(double factor, Entries entries, Range samples, double* out) override {
    const Range positions = reaching(samples);
    const double* rows = expand(factor, entries, positions);
    for (Index first = 0; first < samples.count; first += hop_) {
      const Index count = std::min(hop_, samples.count - first);
      std::ranges::fill(held_, 0);
      for (Index k = 0; k < layout_.atoms; ++k) {
        const Complex* row =
            transform(rows + k * positions.count + first, count + layout_.span() - 1);
        for (Index j = 0; j < bins_; ++j) held_[j] += row[j] * spectra_[k * bins_ + j];
      }
      std::ranges::copy(held_, spectrum());
      const double* sum = invert() + layout_.span() - 1;
      for (Index i = 0; i < count; ++i) out[first + i] += sum[i];
    }
  }

  void correlate(const double* in, Range positions, double* rows) override {
    for (Index first = 0; first < positions.count; first += hop_) {
      const Index count = std::min(hop_, positions.count - first);
      std::copy_n(transform(in + first, count + layout_.span() - 1), bins_, held_.begin());
      for (Index k = 0; k < layout_.atoms; ++k) {
        multiply_by_conjugate(&spectra_[k * bins_]);
        std::copy_n(invert(), count, rows + k * positions.count + first);
      }
    }
  }

  void add_to_atoms(const double* in, Range positions, Entries entries, double* atoms) override {
    const double* rows = expand(1 / length(), entries, positions);
    for (Index first = 0; first < positions.count; first += hop_) {
      const Index count = std::min(hop_, positions.count - first);
      std::copy_n(transform(in + first, count + layout_.span() - 1), bins_, held_.begin());
      for (Index k = 0; k < layout_.atoms; ++k) {
        multiply_by_conjugate(transform(rows + k * positions.count + first, count));
        const double* lags = invert();
        for (Index tap = 0; tap < layout_.taps(); ++tap)
          atoms[k * layout_.taps() + tap] += lags[layout_.offset(tap)];
      }
    }
  }

 private:
  double length() const { return static_cast<double>(length_); }
  Complex* spectrum() const { return reinterpret_cast<Complex*>(fourier_.spectrum()); }

  const Complex* transform(const double* samples, Index count) const {
    std::fill_n(std::copy_n(samples, count, fourier_.signal().data()), length_ - count, 0);
    fourier_.forward();
    return spectrum();
  }

  /// Sets the spectrum to the held one times the conjugate of `other`, which may be the spectrum.
  void multiply_by_conjugate(const Complex* other) const {
    const auto* a = reinterpret_cast<const double*>(held_.data());
    const auto* b = reinterpret_cast<const double*>(other);
    double* out = fourier_.spectrum();
    const Index bins = bins_;
#pragma omp simd
    for (Index j = 0; j < bins; ++j) {
      const double real = a[2 * j] * b[2 * j] + a[2 * j + 1] * b[2 * j + 1];
      const double imaginary = a[2 * j + 1] * b[2 * j] - a[2 * j] * b[2 * j + 1];
      out[2 * j] = real;
      out[2 * j + 1] = imaginary;
    }
  }

  /// The length times the inverse, which is twice the adjoint but for the two real bins.
  const double* invert() const {
    spectrum()[0] /= 2;
    spectrum()[bins_ - 1] /= 2;
    fourier_.twice_adjoint();
    return fourier_.signal().data();
  }

  Index length_;
  Index hop_;
  Index bins_;
  RealFourier fourier_;
  std::vector<Complex> spectra_;
  std::vector<Complex> held_;
};

}  // namespace

std::unique_ptr<Kernel> direct_kernel(const AtomLayout& layout) {
  return std::make_unique<DirectKernel>(layout);
}

std::unique_ptr<Kernel> fourier_kernel(const AtomLayout& layout, Index length) {
  return std::make_unique<FourierKernel>(layout, length);
}

}  // namespace phaseline
