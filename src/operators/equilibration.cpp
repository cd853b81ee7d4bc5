#include "operators/equilibration.hpp"

#include <cmath>

#include "core/dense.hpp"
#include "operators/matrix_scales.hpp"

namespace phaseline {
namespace {

/// Multiplies entry i of `reals`, which is real or complex, by factors[i].
void multiply_entries(std::span<const double> factors, std::span<double> reals) {
  if (factors.empty()) return;
  if (reals.size() == factors.size()) {
    view(reals).array() *= view(factors).array();
  } else {
    view(as_entries<Complex>(reals)).array() *= view(factors).array();
  }
}

std::span<const double> get_local_part(std::span<const double> values, const Space& space) {
  return values.subspan(space.local.first, space.local.count);
}

class ScaledRows : public Operator, public MatrixScales {
 public:
  ScaledRows(const Operator& A, const MatrixScales& scales)
      : Operator(A.domain(), A.range()),
        MatrixScales(static_cast<const Operator&>(*this)),
        A_(A),
        scales_(scales),
        factors_(scales.get_row_factors()),
        scaled_(range().local_reals().count) {}

  void multiply(std::span<const double> x, std::span<double> y) const override {
    A_.multiply(x, y);
    A_.count_calls(1);
    multiply_entries(get_local_part(factors_, range()), y);
  }

  void multiply_adjoint(std::span<const double> y, std::span<double> x) const override {
    std::ranges::copy(y, scaled_.data());
    multiply_entries(get_local_part(factors_, range()), scaled_.span());
    A_.multiply_adjoint(scaled_.span(), x);
    A_.count_calls(1);
  }

  std::span<const double> columns(Buffer& scratch) const override {
    const std::span original = A_.columns(scratch);
    if (original.data() != scratch.data()) {
      scratch = Buffer(std::ssize(original));
      std::ranges::copy(original, scratch.data());
    }
    for (Index j = 0; j < domain().local.count; ++j)
      multiply_entries(factors_, scratch.span().subspan(j * range().reals(), range().reals()));
    return scratch.span();
  }

  std::vector<double> sum_column_squares(std::span<const double> row_weights) const override {
    return scales_.sum_column_squares(apply_weights({row_weights.begin(), row_weights.end()}));
  }

  std::vector<double> sum_row_squares(std::span<const double> column_weights) const override {
    return apply_weights(scales_.sum_row_squares(column_weights));
  }

 private:
  std::vector<double> apply_weights(std::vector<double> values) const {
    view(std::span(values)).array() *= view(factors_).array().square();
    return values;
  }

  const Operator& A_;
  const MatrixScales& scales_;
  std::span<const double> factors_;
  Buffer scaled_;
};

std::span<const double> find_column_norms(const Operator& A) {
  const MatrixScales* scales = MatrixScales::find(A);
  return scales != nullptr ? scales->get_column_norms() : std::span<const double>();
}

}  // namespace

RowEquilibration::RowEquilibration(const Operator& A, const OperatorTraits& traits) : A_(A) {
  const MatrixScales* scales = may_be_ill_conditioned(traits) ? MatrixScales::find(A) : nullptr;
  if (scales != nullptr) factors_ = scales->get_row_factors();
  if (!factors_.empty()) scaled_ = std::make_unique<ScaledRows>(A, *scales);
}

void RowEquilibration::scale_rows(Vector& v) const {
  if (scaled_) multiply_entries(get_local_part(factors_, v.space()), v.local());
}

ColumnFactors::ColumnFactors(std::span<const double> norms, double column_energy)
    : values_(norms.begin(), norms.end()) {
  const double target = std::sqrt(column_energy);
  for (double& value : values_) value = value > 0 ? target / value : 1;
}

ColumnFactors::ColumnFactors(const Operator& A, double column_energy)
    : ColumnFactors(find_column_norms(A), column_energy) {}

void ColumnFactors::multiply(Vector& v) const { multiply_entries(values_, v.local()); }

void ColumnFactors::divide(Vector& v) const {
  if (values_.empty()) return;
  with_entry_type(v.space().field, [&]<class Entry>(Entry) {
    view(as_entries<Entry>(v.local())).array() /= view(get_values()).array();
  });
}

}  // namespace phaseline
