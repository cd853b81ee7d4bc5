#include "solvers/convex/unpenalized.hpp"

#include "core/dense.hpp"
#include "operators/matrix_scales.hpp"
#include "solvers/convex/column_generation.hpp"
#include "solvers/greedy/support_fit.hpp"

namespace phaseline {

L1Norm make_unpenalized_norm(const L1Norm& penalty, const Operator& A, double column_energy) {
  std::vector<double> weights = get_column_norms(A, column_energy);
  for (Index j = 0; j < std::ssize(weights); ++j) {
    if (penalty.weight(j) > 0) weights[j] = 0;
  }
  return penalty.with_weights_of(std::move(weights));
}

Vector compute_unpenalized_residual(const Program& program, double column_energy) {
  const Operator& A = program.data.A;
  Support support;
  for (Index j = 0; j < A.domain().local.count; ++j) {
    if (program.penalty.weight(j) == 0) support.push_back(j);
  }
  Vector x = program.zero_x();
  if (program.penalty.coefficients() == Coefficients::nonnegative) {
    // Nonnegative least squares is the LASSO at a lambda that no penalized entry survives.
    Program restricted = program;
    restricted.form = Form::lasso;
    restricted.parameter = 1e200;
    const double count = A.domain().group.sum(static_cast<double>(support.size()));
    const Index capacity = std::min(static_cast<Index>(count) + 1, get_max_rank(A));
    x = solve_by_column_generation(restricted, {1e-10, column_energy, capacity}).value().x;
  } else {
    const ColumnFactors factors(A, column_energy);
    SupportFit({A, program.data.y}, factors).improve(support, x, 1e-14);
    factors.multiply(x);
  }
  Vector residual = program.zero_y();
  program.residual(x, residual);
  return residual;
}

}  // namespace phaseline
