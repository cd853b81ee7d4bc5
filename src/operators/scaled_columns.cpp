#include "operators/scaled_columns.hpp"

#include "core/dense.hpp"

namespace phaseline {

ScaledColumns::ScaledColumns(const Operator& A)
    : Operator(A.domain(), A.range()),
      A_(A),
      factors_(A.domain()),
      scaled_(A.domain().local_reals().count) {}

void ScaledColumns::multiply(std::span<const double> x, std::span<double> y) const {
  view(scaled_.span()) = view(factors_.local()).cwiseProduct(view(x));
  A_.multiply(scaled_.span(), y);
  A_.count_calls(1);
}

void ScaledColumns::multiply_adjoint(std::span<const double> y, std::span<double> x) const {
  A_.count_calls(1);
  const std::span factors = factors_.local();
  if (A_.plain_columns().empty() || 2 * std::ranges::count(factors, 0.0) < std::ssize(factors)) {
    A_.multiply_adjoint(y, x);
    view(x).array() *= view(factors).array();
    return;
  }
  const ConstMatrixView columns = view(A_.plain_columns(), range().size);
  for (Index j = 0; j < columns.cols(); ++j)
    x[j] = factors[j] != 0 ? factors[j] * columns.col(j).dot(view(y)) : 0;
}

}  // namespace phaseline
