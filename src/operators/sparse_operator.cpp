#include "operators/sparse_operator.hpp"

#include <petscmat.h>

namespace phaseline {
namespace {

/// Each entry a + ib becomes the block [a, -b; b, a].
SparseColumns as_real_blocks(const SparseColumns& complex) {
  SparseColumns real{{0}, {}, {}};
  for (std::size_t j = 0; j + 1 < complex.starts.size(); ++j) {
    for (const Complex unit : {Complex(1), Complex(0, 1)}) {
      for (Index entry = complex.starts[j]; entry < complex.starts[j + 1]; ++entry) {
        const Complex value = unit * as_entries<Complex>(std::span(complex.values))[entry];
        real.rows.insert(real.rows.end(), {2 * complex.rows[entry], 2 * complex.rows[entry] + 1});
        real.values.insert(real.values.end(), {value.real(), value.imag()});
      }
      real.starts.push_back(std::ssize(real.rows));
    }
  }
  return real;
}

std::vector<PetscInt> narrowed(std::vector<Index> wide) { return {wide.begin(), wide.end()}; }

}  // namespace

SparseOperator::SparseOperator(const Space& domain, const Space& range, SparseColumns own)
    : Operator(domain, range),
      MatrixScales(static_cast<const Operator&>(*this)),
      x_(domain),
      y_(range) {
  if (domain.field == Field::complex) own = as_real_blocks(own);
  const std::vector<PetscInt> starts = narrowed(std::move(own.starts));
  const std::vector<PetscInt> rows = narrowed(std::move(own.rows));
  check_petsc(MatCreate(domain.group.handle(), &transpose_));
  check_petsc(MatSetSizes(transpose_, static_cast<PetscInt>(domain.local_reals().count),
                          static_cast<PetscInt>(range.local_reals().count),
                          static_cast<PetscInt>(domain.reals()),
                          static_cast<PetscInt>(range.reals())));
  check_petsc(MatSetType(transpose_, MATAIJ));
  // Whichever does not suit the type does nothing.
  check_petsc(
      MatSeqAIJSetPreallocationCSR(transpose_, starts.data(), rows.data(), own.values.data()));
  check_petsc(
      MatMPIAIJSetPreallocationCSR(transpose_, starts.data(), rows.data(), own.values.data()));
}

SparseOperator::~SparseOperator() { MatDestroy(&transpose_); }

OperatorTraits SparseOperator::traits(Index rows, Index columns, Index nonzeros, Field field) {
  const auto width = static_cast<double>(reals_per_entry(field));
  const double reals = width * width * static_cast<double>(nonzeros);
  // The matrix and the arrays that it is copied from; ghost entries of y, with their indices.
  return {.field = field,
          .bytes = 28 * reals + 40 * width * static_cast<double>(columns + rows),
          .bytes_each = 24 * width * static_cast<double>(rows),
          .draw_cost = 60 * reals,
          .product_cost = 1.5 * reals};
}

void SparseOperator::check_size(Index nonzeros_per_rank, const std::string& key) {
  if (nonzeros_per_rank <= std::numeric_limits<PetscInt>::max()) return;
  throw SettingError(key, "a rank's {} nonzeros exceed PETSc's indices; raise ranks_per_trial",
                     nonzeros_per_rank);
}

void SparseOperator::multiply(std::span<const double> x, std::span<double> y) const {
  std::ranges::copy(x, x_.local().begin());
  check_petsc(MatMultTranspose(transpose_, x_.handle(), y_.handle()));
  std::ranges::copy(y_.local(), y.begin());
}

void SparseOperator::multiply_adjoint(std::span<const double> y, std::span<double> x) const {
  std::ranges::copy(y, y_.local().begin());
  check_petsc(MatMult(transpose_, y_.handle(), x_.handle()));
  std::ranges::copy(x_.local(), x.begin());
}

void SparseOperator::visit_squares(auto visit) const {
  const Index width = reals_per_entry(domain().field);
  for (Index j = 0; j < domain().local.count; ++j) {
    // The first real column of a complex one holds both parts of each entry.
    const auto column = static_cast<PetscInt>(width * (domain().local.first + j));
    PetscInt count = 0;
    const PetscInt* rows = nullptr;
    const double* values = nullptr;
    check_petsc(MatGetRow(transpose_, column, &count, &rows, &values));
    for (PetscInt i = 0; i < count; ++i) visit(rows[i] / width, j, values[i] * values[i]);
    check_petsc(MatRestoreRow(transpose_, column, &count, &rows, &values));
  }
}

std::vector<double> SparseOperator::sum_column_squares(std::span<const double> row_weights) const {
  std::vector<double> sums(domain().local.count);
  visit_squares([&](Index i, Index j, double square) { sums[j] += row_weights[i] * square; });
  return sums;
}

std::vector<double> SparseOperator::sum_row_squares(std::span<const double> column_weights) const {
  std::vector<double> sums(range().size);
  visit_squares([&](Index i, Index j, double square) { sums[i] += column_weights[j] * square; });
  return sums;
}

}  // namespace phaseline
