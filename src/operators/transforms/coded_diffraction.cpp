#include "operators/transforms/layout.hpp"
#include "operators/transforms/row_sample.hpp"

namespace phaseline {
namespace {

/// The outputs are numbered by frequency and then by mask, so that each rank has a range of them.
class CodedDiffraction : public Operator {
 public:
  CodedDiffraction(const Transform& dft, Index masks, RowSample sample, const Stream& random)
      : Operator(dft.domain(), sample.space()),
        dft_(dft),
        masks_(masks),
        sample_(std::move(sample)),
        scale_(std::sqrt(static_cast<double>(domain().size) / static_cast<double>(range().size)) /
               dft.gain()),
        turns_(masks * domain().local.count),
        signal_(domain().local_reals().count),
        spectra_(2 * outputs().count) {
    std::vector<std::uint32_t> words(domain().local.count);
    for (Index mask = 0; mask < masks; ++mask) {
      random.fork(mask).words(domain().local.first, words);
      std::ranges::transform(words, turns_.begin() + mask * std::ssize(words),
                             [](std::uint32_t word) { return word % 4; });
    }
  }

  void multiply(std::span<const double> x, std::span<double> y) const override {
    const std::span signal = as_entries<Complex>(signal_.span());
    for (Index mask = 0; mask < masks_; ++mask) {
      for (Index i = 0; i < std::ssize(signal); ++i)
        signal[i] = as_entries<Complex>(x)[i] * phase(mask, i);
      dft_.forward(signal_.span(), [&](Range slots, double* values) {
        for (Index i = 0; i < slots.count; ++i)
          std::copy_n(values + 2 * i, 2, place(slots.first + i, mask));
      });
    }
    Index cursor = 0;
    sample_.gather(outputs(), spectra_.data(), scale_, y, cursor);
  }

  void multiply_adjoint(std::span<const double> y, std::span<double> x) const override {
    Index cursor = 0;
    sample_.scatter(y, scale_, outputs(), spectra_.data(), cursor);
    std::ranges::fill(x, 0);
    const std::span signal = as_entries<Complex>(signal_.span());
    for (Index mask = 0; mask < masks_; ++mask) {
      dft_.adjoint(
          [&](Range slots, double* values) {
            for (Index i = 0; i < slots.count; ++i)
              std::copy_n(place(slots.first + i, mask), 2, values + 2 * i);
          },
          signal_.span());
      for (Index i = 0; i < std::ssize(signal); ++i)
        as_entries<Complex>(x)[i] += signal[i] * std::conj(phase(mask, i));
    }
  }

  static Range outputs_of(const Transform& dft, Index masks) {
    return {dft.local_slots().first * masks, dft.local_slots().count * masks};
  }

 private:
  Range outputs() const { return outputs_of(dft_, masks_); }
  double* place(Index slot, Index mask) const {
    return spectra_.data() + 2 * ((slot - first_slot_) * masks_ + mask);
  }
  Complex phase(Index mask, Index i) const {
    static constexpr std::array<Complex, 4> quarters{{{1, 0}, {0, 1}, {-1, 0}, {0, -1}}};
    return quarters[turns_[mask * domain().local.count + i]];
  }

  const Transform& dft_;
  Index first_slot_ = dft_.local_slots().first;
  Index masks_;
  RowSample sample_;
  double scale_;
  std::vector<std::uint8_t> turns_;
  Buffer signal_;
  Buffer spectra_;
};

class CodedDiffractionEnsemble : public Ensemble {
 public:
  explicit CodedDiffractionEnsemble(const Settings& settings)
      : layout_(settings.with("problem.m", settings.at("problem.N")),
                TransformLayout::Kind::fourier),
        size_(settings.integer("problem.N")),
        rows_(settings.integer("problem.m")),
        masks_((rows_ + size_ - 1) / size_) {}

  OperatorTraits traits() const override {
    OperatorTraits traits = layout_.traits();
    const auto outputs = static_cast<double>(masks_ * size_);
    traits.largest_gain = std::sqrt(outputs / static_cast<double>(rows_));
    traits.bytes += 26 * outputs + sizeof(Complex) * static_cast<double>(size_);
    traits.product_cost = static_cast<double>(masks_) * traits.product_cost + 3 * outputs;
    traits.draw_cost = 12 * outputs;
    return traits;
  }

  const Operator& draw(const Communicator& group, const Stream& random) override {
    matrix_.reset();
    if (!dft_) dft_ = layout_.make(group);
    const Space outputs{group, masks_ * size_, CodedDiffraction::outputs_of(*dft_, masks_),
                        Field::complex};
    return matrix_.emplace(*dft_, masks_, RowSample(outputs, rows_, random.fork("rows")),
                           random.fork("masks"));
  }

 private:
  TransformLayout layout_;
  Index size_;
  Index rows_;
  Index masks_;
  std::unique_ptr<Transform> dft_;
  std::optional<CodedDiffraction> matrix_;
};

}  // namespace

Component<Ensemble> coded_diffraction_ensemble() {
  return {{"coded_diffraction",
           "m random outputs of the DFTs over problem.shape after ceil(m/N) random masks of 1, i, "
           "-1 and -i. Columns have unit length."},
          construct<CodedDiffractionEnsemble>};
}

}  // namespace phaseline
