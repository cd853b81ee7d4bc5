#include "operators/column_subset.hpp"

namespace phaseline {
namespace {

std::vector<std::uint32_t> reals_below(std::span<const std::uint32_t> position, Index k,
                                       Index width) {
  const Index count =
      width * std::ranges::count_if(position, [k](Index place) { return place < k; });
  std::vector<std::uint32_t> reals(count + 2);
  Index kept = 0;
  for (Index j = 0; j < std::ssize(position); ++j) {
    // Written either way, since a branch here is unpredictable.
    reals[kept] = static_cast<std::uint32_t>(width * j);
    reals[kept + 1] = reals[kept] + 1;
    kept += position[j] < k ? width : 0;
  }
  reals.resize(count);
  return reals;
}

}  // namespace

ColumnSubset::ColumnSubset(const Operator& A, std::span<const std::uint32_t> position, Index k)
    : ColumnSubset(A, reals_below(position, k, reals_per_entry(A.domain().field))) {}

ColumnSubset::ColumnSubset(const Operator& A, std::vector<std::uint32_t> reals)
    : Operator(
          Space::of_counts(A.domain().group, std::ssize(reals) / reals_per_entry(A.domain().field),
                           A.domain().field),
          A.range()),
      A_(A),
      reals_(std::move(reals)),
      input_(A.domain().local_reals().count),
      output_(input_.size()) {}

void ColumnSubset::restrict(std::span<const double> full, std::span<double> part) const {
  for (std::size_t i = 0; i < reals_.size(); ++i) part[i] = full[reals_[i]];
}

void ColumnSubset::extend(std::span<const double> part, std::span<double> full) const {
  for (std::size_t i = 0; i < reals_.size(); ++i) full[reals_[i]] = part[i];
}

void ColumnSubset::multiply(std::span<const double> x, std::span<double> y) const {
  extend(x, input_.span());
  A_.multiply(input_.span(), y);
  A_.count_calls(1);
}

void ColumnSubset::multiply_adjoint(std::span<const double> y, std::span<double> x) const {
  A_.multiply_adjoint(y, output_.span());
  A_.count_calls(1);
  restrict(output_.span(), x);
}

}  // namespace phaseline
