#include "core/dense.hpp"
#include "formulas/levels.hpp"
#include "operators/transforms/layout.hpp"
#include "operators/transforms/quad.hpp"
#include "operators/transforms/row_sample.hpp"

namespace phaseline {
namespace {

/// Chosen entries of the circular convolution with a kernel, through the DFT.
class PartialCirculant : public Operator {
 public:
  PartialCirculant(const Transform& dft, const Vector& kernel, RowSample sample)
      : Operator(kernel.space(), sample.space()),
        dft_(dft),
        sample_(std::move(sample)),
        signal_(dft.domain().local_reals().count),
        response_(2 * dft.local_slots().count),
        spectrum_(2 * dft.local_slots().count) {
    widen(kernel.local());
    const double scale = 1 / (dft.gain() * dft.gain());
    dft_.forward(signal_.span(), [&](Range slots, double* values) {
      for (Index i = 0; i < 2 * slots.count; ++i)
        response_.data()[offset(slots) + i] = scale * values[i];
    });
  }

  void multiply(std::span<const double> x, std::span<double> y) const override {
    widen(x);
    filter(1);
    narrow(signal_.span());
    Index cursor = 0;
    sample_.gather(domain().local, signal_.data(), 1, y, cursor);
  }

  void multiply_adjoint(std::span<const double> y, std::span<double> x) const override {
    Index cursor = 0;
    sample_.scatter(y, 1, domain().local, x.data(), cursor);
    widen(x);
    filter(-1);
    narrow(x);
  }

  std::optional<std::vector<Index>> chosen_rows() const override {
    return std::vector<Index>(sample_.rows().begin(), sample_.rows().end());
  }

 private:
  Index offset(Range slots) const { return 2 * (slots.first - dft_.local_slots().first); }

  void widen(std::span<const double> x) const {
    with_entry_type(domain().field, [&]<class Entry>(Entry) {
      std::ranges::copy(as_entries<Entry>(x), as_entries<Complex>(signal_.span()).begin());
    });
  }

  void narrow(std::span<double> x) const {
    const Index step = 2 / reals_per_entry(domain().field);
    for (Index i = 0; i < domain().local_reals().count; ++i) x[i] = signal_.data()[step * i];
  }

  /// A sign of -1 conjugates the response, for the adjoint.
  void filter(double sign) const {
    dft_.forward(signal_.span(), [&](Range slots, double* values) {
      combine_complex(
          values, &response_.data()[offset(slots)], &spectrum_.data()[offset(slots)], slots.count,
          [sign](Quad z, Quad response) { return times(z, response * Quad{1, sign, 1, sign}); });
    });
    dft_.adjoint(
        [&](Range slots, double* values) {
          std::copy_n(&spectrum_.data()[offset(slots)], 2 * slots.count, values);
        },
        signal_.span());
  }

  const Transform& dft_;
  RowSample sample_;
  Buffer signal_;
  Buffer response_;
  Buffer spectrum_;
};

class CirculantEnsemble : public Ensemble {
 public:
  explicit CirculantEnsemble(const Settings& settings)
      : layout_(settings, TransformLayout::Kind::fourier),
        rows_(settings.integer("problem.m")),
        size_(settings.real("problem.N")),
        field_(field_of(settings, "operator.complex")) {}

  OperatorTraits traits() const override {
    OperatorTraits traits = layout_.traits();
    traits.field = field_;
    traits.bytes += (4 * sizeof(Complex) + sizeof(std::uint32_t)) * size_;
    traits.draw_cost = traits.product_cost + 10 * size_;
    traits.product_cost *= 2.2;
    return traits;
  }

  const Operator& draw(const Communicator& group, const Stream& random) override {
    matrix_.reset();
    if (!dft_) dft_ = layout_.make(group);
    const Space space = dft_->domain().over(field_);
    Vector kernel = gaussian(space, random.fork("kernel"));
    scale(1 / std::sqrt(rows_ * reals_per_entry(field_)), kernel);
    return matrix_.emplace(*dft_, kernel, RowSample(space, rows_, random.fork("rows")));
  }

 private:
  TransformLayout layout_;
  Index rows_;
  double size_;
  Field field_;
  std::unique_ptr<Transform> dft_;
  std::optional<PartialCirculant> matrix_;
};

/// Smooths with a product of the same periodic filter along each side, and keeps every so many
/// pixels.
class SmoothingEnsemble : public Ensemble {
 public:
  using Filter = std::function<double(Index offset)>;

  SmoothingEnsemble(const Settings& settings, Index stride, Filter filter)
      : layout_(settings, TransformLayout::Kind::fourier),
        sides_(sides_of(settings)),
        size_(settings.real("problem.N")),
        stride_(stride),
        filter_(std::move(filter)) {
    Index rows = 1;
    for (const Index side : sides_) rows *= side % stride == 0 ? side / stride : 0;
    if (rows == 0) throw SettingError("operator.factor", "it must divide every side");
    if (rows != settings.integer("problem.m"))
      throw SettingError("problem.m", "{} gives m = {} here", settings.text("operator.name"), rows);
  }

  OperatorTraits traits() const override {
    OperatorTraits traits = layout_.traits();
    const double kept = std::pow(stride_, -static_cast<double>(sides_.size()));
    traits.field = Field::real;
    traits.largest_gain = std::sqrt(kept);
    traits.column_energy = kept;
    for (const Index side : sides_)
      traits.column_energy *= view(std::span<const double>(taps(side))).squaredNorm();
    traits.deterministic = true;
    traits.bytes += (4 * sizeof(Complex) + sizeof(std::uint32_t)) * size_;
    traits.product_cost *= 2.2;
    return traits;
  }

  const Operator& draw(const Communicator& group, const Stream& /*random*/) override {
    if (matrix_) return *matrix_;
    dft_ = layout_.make(group);
    Vector kernel(dft_->domain().over(Field::real));
    const Range own = kernel.space().local;
    std::ranges::fill(kernel.local(), 1);
    std::vector<bool> kept(own.count, true);
    for (Index step = kernel.space().size; const Index side : sides_) {
      step /= side;
      const std::vector<double> weights = taps(side);
      for (Index i = 0; i < own.count; ++i) {
        const Index place = (own.first + i) / step % side;
        kernel.local()[i] *= weights[place];
        if (place % stride_ != 0) kept[i] = false;
      }
    }
    return matrix_.emplace(*dft_, kernel, RowSample(kernel.space(), kept));
  }

 private:
  /// They sum to 1.
  std::vector<double> taps(Index side) const {
    std::vector<double> weights(side);
    for (Index i = 0; i < side; ++i) weights[i] = filter_(i) + (i > 0 ? filter_(i - side) : 0);
    view(std::span(weights)) /= total_of(weights);
    return weights;
  }

  TransformLayout layout_;
  std::vector<Index> sides_;
  double size_;
  Index stride_;
  Filter filter_;
  std::unique_ptr<Transform> dft_;
  std::optional<PartialCirculant> matrix_;
};

}  // namespace

Component<Ensemble> blur_ensemble() {
  return {{"blur",
           "A periodic Gaussian blur over problem.shape; needs m = N.",
           {Key::real("width", "1", {0, 1e9, true}, "Its deviation, in pixels.")}},
          [](const Settings& settings) {
            const double width = settings.real("operator.width");
            return std::make_unique<SmoothingEnsemble>(settings, 1, [width](Index offset) {
              return std::exp(-std::pow(static_cast<double>(offset) / width, 2) / 2);
            });
          }};
}

Component<Ensemble> downsampling_ensemble() {
  return {{"downsampling",
           "The means of blocks of pixels; m must be their number.",
           {Key::integer("factor", "2", {1, 1e6}, "The side of a block.")}},
          [](const Settings& settings) {
            const Index factor = settings.integer("operator.factor");
            return std::make_unique<SmoothingEnsemble>(settings, factor, [factor](Index offset) {
              return offset <= 0 && offset > -factor ? 1.0 : 0.0;
            });
          }};
}

Component<Ensemble> circulant_ensemble() {
  return {{"circulant",
           "m random entries of the circular convolution, over problem.shape, with a normal kernel "
           "of variance 1/m.",
           {random_signs_key(), complex_entries_key()}},
          construct<CirculantEnsemble>};
}

}  // namespace phaseline
