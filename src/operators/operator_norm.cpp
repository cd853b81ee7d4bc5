#include "operators/operator_norm.hpp"

#include <lapacke.h>

#include <cmath>
#include <utility>

namespace phaseline {

double estimate_norm(const Operator& A) {
  Vector v = gaussian(A.range(), Stream(0).fork("operator norm"));
  scale(1 / norm(v), v);
  Vector previous(A.range());
  Vector next(A.range());
  Vector image(A.domain());
  std::vector<double> diagonal;
  std::vector<double> below{0};
  double largest = 0;
  constexpr int fewest_steps = 12;
  constexpr int most_steps = 60;
  for (int step = 1; step <= most_steps; ++step) {
    A.adjoint(v, image);
    A.apply(image, next);
    axpy(-below.back(), previous, next);
    axpy(-diagonal.emplace_back(dot(next, v)), v, next);
    below.push_back(norm(next));

    std::vector<double> values = diagonal;
    std::vector<double> scratch = below;
    LAPACKE_dsterf(step, values.data(), scratch.data() + 1);
    const double gain = values.back() - std::exchange(largest, values.back());
    if (!(below.back() > 1e-10 * largest) || (step >= fewest_steps && gain < 1e-3 * largest)) break;
    std::swap(previous, v);
    combine(1 / below.back(), next, 0, next, v);
  }
  return std::sqrt(largest);
}

}  // namespace phaseline
