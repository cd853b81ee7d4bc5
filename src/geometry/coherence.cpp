#include "geometry/coherence.hpp"

#include <cblas.h>

#include "core/dense.hpp"
#include "core/stop.hpp"
#include "operators/whole_matrix.hpp"

namespace phaseline {

Coherence coherence(const Operator& A, double enough) {
  const Communicator& group = A.domain().group;
  const Index width = reals_per_entry(A.domain().field);
  std::vector<double> entries = whole_real_matrix(A);
  MatrixView columns(entries.data(), A.range().reals(), A.domain().reals());
  Coherence found{0, HUGE_VAL, 0};
  for (auto column : columns.colwise()) {
    const double length = column.norm();
    found = {0, std::min(found.shortest, length), std::max(found.longest, length)};
    if (length > 0) column /= length;
  }
  if (found.shortest == 0) found.value = 1;  // a zero column can stand in for no other

  constexpr Index tile = 256;
  Eigen::MatrixXd cosines(tile, tile);
  const Index N = A.domain().size;
  const auto side = [](Index size) { return static_cast<blasint>(size); };
  for (Index first = 0; first < N && found.value < enough; first += tile) {
    throw_if_stopped(group);
    const Index count = std::min(tile, N - first);
    for (Index other = group.rank() * tile; other < (first + count) * width;
         other += group.size() * tile) {
      const Index others = std::min(tile, (first + count) * width - other);
      cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, side(others), side(count),
                  side(columns.rows()), 1, &columns(0, other), side(columns.rows()),
                  &columns(0, first * width), side(width * columns.rows()), 0, cosines.data(),
                  tile);
      for (Index j = 0; j < count; ++j) {
        const Index earlier = std::min(others / width, first + j - other / width);
        if (earlier <= 0) continue;
        const ConstMatrixView parts(&cosines(0, j), width, earlier);
        const double largest = width == 1 ? cosines.col(j).head(earlier).cwiseAbs().maxCoeff()
                                          : std::sqrt(parts.colwise().squaredNorm().maxCoeff());
        found.value = std::max(found.value, std::min(largest, 1.0));
      }
    }
    found.value = group.max(found.value);
  }
  return found;
}

}  // namespace phaseline
