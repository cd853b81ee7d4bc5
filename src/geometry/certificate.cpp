#include "geometry/certificate.hpp"

#include <array>

#include "solvers/l1/shrinkage.hpp"

namespace phaseline {

bool proves_recovery(const RecoveryQuestion& question, Index k, const Vector& v) {
  Vector correlations(question.A.domain());
  question.A.adjoint(v, correlations);
  const std::vector<std::uint32_t>& position = question.support.position;
  const Index violations = with_l1(question.coefficients, [&]<class L1>(L1) {
    const auto* c = entries_of<L1>(correlations);
    const auto* signs = entries_of<L1>(question.support.signs);
    Index count = 0;
    for (std::size_t j = 0; j < position.size(); ++j) {
      const bool matches = L1::modulus(c[j] - signs[j]) <= tie_margin / 10;
      const bool inside = L1::height(c[j]) <= 1 - tie_margin / 2;
      const bool on_support = position[j] < k;
      count += static_cast<Index>(on_support ? !matches : !inside);
    }
    return count;
  });
  return v.space().group.sum(static_cast<double>(violations)) == 0;
}

Descent measure_descent(const RecoveryQuestion& question, Index k, const Vector& h) {
  const std::vector<std::uint32_t>& position = question.support.position;
  std::array sums = with_l1(question.coefficients, [&]<class L1>(L1) {
    const auto* entries = entries_of<L1>(h);
    const auto* signs = entries_of<L1>(question.support.signs);
    double along = 0;
    double off = 0;
    double total = 0;
    double negative = 0;
#pragma omp simd reduction(+ : along, off, total, negative)
    for (std::size_t j = 0; j < position.size(); ++j) {
      const double inside = position[j] < k ? 1 : 0;
      const double size = L1::modulus(entries[j]);
      along += inside * inner(signs[j], entries[j]);
      off += (1 - inside) * size;
      total += size;
      negative += (1 - inside) * (size - L1::height(entries[j]));
    }
    return std::array{along, off, total, negative};
  });
  h.space().group.sum(sums);
  return {.slope = sums[0] + sums[1],
          .off_support = sums[1],
          .total = sums[2],
          .negative = sums[3] / 2};
}

namespace {

/// Returns whether |A h| vanishes beside |A g|, for a random g whose entries have the sizes of h's.
/// No scaling of the columns changes that. Entries of h up to `cutoff` count as 0. Collective.
bool is_null_vector(const Operator& A, const Vector& h, double cutoff) {
  Vector input = h.clone();
  for (double& entry : input.local()) entry = std::abs(entry) > cutoff ? entry : 0;
  Vector image(A.range());
  A.apply(input, image);
  const double residual = norm(image);
  Stream(0).normal(h.space().local_reals().first, input.local());
  std::ranges::transform(
      input.local(), h.local(), input.local().begin(),
      [cutoff](double g, double entry) { return std::abs(entry) > cutoff ? g * entry : 0; });
  A.apply(input, image);
  return residual <= tie_margin * norm(image);
}

}  // namespace

bool proves_failure(const RecoveryQuestion& question, Index k, const Vector& h) {
  const Descent descent = measure_descent(question, k, h);
  if (!(descent.total > 0 && descent.negative == 0 &&
        descent.slope <= 2 * tie_margin * descent.total))
    return false;

  // If h lies on zero columns, its rounding errors elsewhere make up all of A h.
  return is_null_vector(question.A, h, 0) || is_null_vector(question.A, h, tie_margin * norm(h));
}

}  // namespace phaseline
