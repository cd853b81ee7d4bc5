#include <cstring>

#include "operators/convolution/kernel.hpp"

namespace phaseline {
namespace {

using FourTaps [[gnu::vector_size(32)]] = double;

FourTaps four_from(const double* reals) {
  FourTaps four;
  std::memcpy(&four, reals, sizeof four);
  return four;
}

/// Rows of atoms are padded with zeros to whole registers, so that no loop has a remainder.
class SparseKernel : public Kernel {
 public:
  explicit SparseKernel(const AtomLayout& layout)
      : layout_(layout),
        pitch_((layout.width + 3) / 4 * 4),
        padded_(layout.atoms * layout.height * pitch_) {}

  void set_atoms(std::span<const double> atoms) override {
    for (Index row = 0; row < layout_.atoms * layout_.height; ++row)
      std::copy_n(&atoms[row * layout_.width], layout_.width, padded_.data() + row * pitch_);
  }

  void synthesize(double factor, Entries entries, Range samples, double* out) override {
    const Index height = layout_.height;
    const Index columns = layout_.columns;
    const Index pitch = pitch_;
    for (Index i = 0; i < entries.size(); ++i) {
      const double value = factor * entries.values[i];
      if (value == 0) continue;
      const double* atom = padded_.data() + entries.places[i].atom * height * pitch;
      double* target = out + (entries.places[i].position - samples.first);
      for (Index row = 0; row < height; ++row, atom += pitch, target += columns) {
        for (Index j = 0; j < pitch; j += 4) {
          const FourTaps sum = four_from(target + j) + value * four_from(atom + j);
          std::memcpy(target + j, &sum, sizeof sum);
        }
      }
    }
  }

  void correlate(const double* in, Range positions, double* rows) override {
    layout_.for_each_run(positions, [&](Range run) {
      for (Index i = run.first - positions.first; i < run.end() - positions.first; ++i) {
        for (Index k = 0; k < layout_.atoms; ++k) rows[k * positions.count + i] = dot(in + i, k);
      }
    });
  }

  void correlate_at(const double* in, Range positions, std::span<const Place> places,
                    double* out) override {
    for (const Place place : places)
      *out++ = dot(in + (place.position - positions.first), place.atom);
  }

  void add_to_atoms(const double* in, Range positions, Entries entries, double* atoms) override {
    const Index width = layout_.width;
    for (Index i = 0; i < entries.size(); ++i) {
      const double value = entries.values[i];
      if (value == 0) continue;
      double* atom = atoms + entries.places[i].atom * layout_.taps();
      const double* source = in + (entries.places[i].position - positions.first);
      for (Index row = 0; row < layout_.height; ++row, atom += width, source += layout_.columns) {
#pragma omp simd
        for (Index j = 0; j < width; ++j) atom[j] += value * source[j];
      }
    }
  }

 private:
  double dot(const double* source, Index k) const {
    const double* atom = padded_.data() + k * layout_.height * pitch_;
    FourTaps even{};
    FourTaps odd{};
    for (Index row = 0; row < layout_.height; ++row, atom += pitch_, source += layout_.columns) {
      Index j = 0;
      for (; j + 8 <= pitch_; j += 8) {
        even += four_from(source + j) * four_from(atom + j);
        odd += four_from(source + j + 4) * four_from(atom + j + 4);
      }
      if (j < pitch_) even += four_from(source + j) * four_from(atom + j);
    }
    even += odd;
    return (even[0] + even[2]) + (even[1] + even[3]);
  }

  AtomLayout layout_;
  Index pitch_;
  Buffer padded_;
};

}  // namespace

std::unique_ptr<Kernel> sparse_kernel(const AtomLayout& layout) {
  return std::make_unique<SparseKernel>(layout);
}

}  // namespace phaseline
