#include "operators/mask.hpp"
#include "operators/transforms/layout.hpp"
#include "operators/transforms/quad.hpp"
#include "operators/transforms/row_pattern.hpp"
#include "operators/transforms/row_sample.hpp"

namespace phaseline {
namespace {

using Kind = TransformLayout::Kind;

class PartialTransform : public Operator {
 public:
  PartialTransform(const Transform& transform, const RowPattern& pattern, RowSample sample)
      : Operator(transform.domain(), sample.space()),
        transform_(transform),
        pattern_(pattern),
        sample_(std::move(sample)),
        scale_(1 / transform.gain()),
        phases_(pattern.phases(transform, sample_)),
        turned_(2 * std::ssize(phases_)) {}

  void multiply(std::span<const double> x, std::span<double> y) const override {
    Index cursor = 0;
    transform_.forward(
        x, [&](Range slots, double* values) { sample_.gather(slots, values, scale_, y, cursor); });
    turn(y.data(), 1, y.data());
  }

  void multiply_adjoint(std::span<const double> y, std::span<double> x) const override {
    turn(y.data(), -1, turned_.data());
    if (!phases_.empty()) y = turned_.span();
    Index cursor = 0;
    transform_.adjoint(
        [&](Range slots, double* values) { sample_.scatter(y, scale_, slots, values, cursor); }, x);
  }

  std::optional<std::vector<Index>> chosen_rows() const override {
    std::vector<Index> rows;
    rows.reserve(sample_.rows().size());
    for (const Index slot : sample_.rows())
      rows.push_back(pattern_.place_of(transform_.natural_index(slot)));
    return rows;
  }

 private:
  /// Applies the phases, if there are any; a sign of -1 conjugates them.
  void turn(const double* in, double sign, double* out) const {
    combine_complex(
        in, reinterpret_cast<const double*>(phases_.data()), out, std::ssize(phases_),
        [sign](Quad z, Quad phase) { return times(z, phase * Quad{1, sign, 1, sign}); });
  }

  const Transform& transform_;
  const RowPattern& pattern_;
  RowSample sample_;
  double scale_;
  std::vector<Complex> phases_;
  Buffer turned_;
};

class PartialTransformEnsemble : public Ensemble {
 public:
  PartialTransformEnsemble(const Settings& settings, Kind kind)
      : layout_(settings, kind),
        pattern_(settings, kind),
        rows_(settings.integer("problem.m")),
        size_(settings.integer("problem.N")) {}

  OperatorTraits traits() const override {
    OperatorTraits traits = layout_.traits();
    // Observed rather than proved: Donoho and Tanner (2009), Monajemi et al. (2013).
    if (pattern_.is_uniform()) traits.universality = Universality::asymptotic;
    traits.deterministic = pattern_.is_mask();
    traits.largest_gain = 1;
    traits.orthonormal_rows = true;
    traits.column_energy = static_cast<double>(rows_) / static_cast<double>(size_);
    traits.bytes += sizeof(std::uint32_t) * static_cast<double>(rows_);
    traits.draw_cost = (pattern_.is_uniform() ? 10 : 60) * static_cast<double>(size_);
    if (!pattern_.is_uniform()) traits.bytes += 2 * sizeof(Complex) * static_cast<double>(rows_);
    if (pattern_.is_mask()) traits.bytes_each += sizeof(double) * static_cast<double>(size_);
    return traits;
  }

  const Operator& draw(const Communicator& group, const Stream& random) override {
    matrix_.reset();
    if (!transform_) transform_ = layout_.make(group);
    return matrix_.emplace(*transform_, pattern_, pattern_.draw(*transform_, random.fork("rows")));
  }

 private:
  TransformLayout layout_;
  RowPattern pattern_;
  Index rows_;
  Index size_;
  std::unique_ptr<Transform> transform_;
  std::optional<PartialTransform> matrix_;
};

Component<Ensemble> partial_transform(std::string name, std::string summary, Kind kind) {
  Declaration declaration{
      .name = std::move(name), .summary = std::move(summary), .facts = read_mask_facts};
  if (kind != Kind::hadamard) declaration.keys = RowPattern::keys(kind);
  declaration.keys.push_back(random_signs_key());
  return {std::move(declaration), [kind](const Settings& settings) {
            return std::make_unique<PartialTransformEnsemble>(settings, kind);
          }};
}

}  // namespace

Component<Ensemble> dct_ensemble() {
  return partial_transform("dct", "m rows of the orthonormal DCT-II over problem.shape.",
                           Kind::cosine);
}

Component<Ensemble> fourier_ensemble() {
  return partial_transform("fourier", "m rows of the unitary DFT over problem.shape; y is complex.",
                           Kind::fourier);
}

Component<Ensemble> walsh_ensemble() {
  return partial_transform("walsh",
                           "m rows of the orthonormal Walsh transform over problem.shape, in order "
                           "of sequency; N is a power of two.",
                           Kind::walsh);
}

Component<Ensemble> hadamard_ensemble() {
  return partial_transform("hadamard",
                           "m random rows of the orthonormal Hadamard matrix; N is a power of two.",
                           Kind::hadamard);
}

}  // namespace phaseline
