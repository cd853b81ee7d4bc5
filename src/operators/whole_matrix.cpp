#include "operators/whole_matrix.hpp"

namespace phaseline {

std::vector<double> whole_real_matrix(const Operator& A) {
  Buffer scratch;
  std::vector<double> columns = A.domain().group.all_gather(A.columns(scratch));
  if (A.domain().field == Field::real) return columns;
  const Index rows = A.range().size;
  std::vector<double> doubled(2 * columns.size());
  const std::span from = as_entries<Complex>(std::span(columns));
  const std::span to = as_entries<Complex>(std::span(doubled));
  for (Index j = 0; j < A.domain().size; ++j) {
    for (Index i = 0; i < rows; ++i) {
      to[2 * j * rows + i] = from[j * rows + i];
      to[(2 * j + 1) * rows + i] = Complex(0, 1) * from[j * rows + i];
    }
  }
  return doubled;
}

}  // namespace phaseline
