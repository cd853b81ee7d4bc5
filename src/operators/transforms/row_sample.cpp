#include "operators/transforms/row_sample.hpp"

#include "core/permutation.hpp"

namespace phaseline {
namespace {

std::vector<std::uint32_t> choose(const Space& all, Index count, const Stream& random) {
  std::vector<std::uint32_t> rows(all.local.count);
  Permutation(all.size, random).positions(all.local.first, rows);
  Index kept = 0;
  for (Index i = 0; i < all.local.count; ++i) {
    const bool chosen = rows[i] < count;
    rows[kept] = static_cast<std::uint32_t>(all.local.first + i);
    kept += chosen ? 1 : 0;
  }
  return {rows.begin(), rows.begin() + kept};
}

std::vector<std::uint32_t> flagged(Index first, const std::vector<bool>& chosen) {
  std::vector<std::uint32_t> rows;
  for (Index i = 0; i < std::ssize(chosen); ++i) {
    if (chosen[i]) rows.push_back(static_cast<std::uint32_t>(first + i));
  }
  return rows;
}

}  // namespace

RowSample::RowSample(const Space& all, const std::vector<bool>& chosen)
    : rows_(flagged(all.local.first, chosen)),
      space_(Space::of_counts(all.group, std::ssize(rows_), all.field)) {}

RowSample::RowSample(const Space& all, Index count, const Stream& random)
    : rows_(choose(all, count, random)),
      space_(Space::of_counts(all.group, std::ssize(rows_), all.field)) {}

Range RowSample::chosen_in(Range window, Index& cursor) const {
  // A scan by cache lines, which the caller is about to read anyway.
  constexpr Index step = 16;
  const Index first = cursor;
  const Index total = std::ssize(rows_);
  while (cursor + step < total && rows_[cursor + step] < window.end()) cursor += step;
  while (cursor < total && rows_[cursor] < window.end()) ++cursor;
  return {first, cursor - first};
}

void RowSample::gather(Range window, const double* values, double scale, std::span<double> y,
                       Index& cursor) const {
  const Range chosen = chosen_in(window, cursor);
  with_entry_type(space_.field, [&]<class Entry>(Entry) {
    const auto* from = reinterpret_cast<const Entry*>(values);
    const std::span to = as_entries<Entry>(y);
    for (Index i = chosen.first; i < chosen.end(); ++i)
      to[i] = scale * from[rows_[i] - window.first];
  });
}

void RowSample::scatter(std::span<const double> y, double scale, Range window, double* values,
                        Index& cursor) const {
  const Range chosen = chosen_in(window, cursor);
  std::fill_n(values, window.count * reals_per_entry(space_.field), 0.0);
  with_entry_type(space_.field, [&]<class Entry>(Entry) {
    const std::span from = as_entries<Entry>(y);
    auto* to = reinterpret_cast<Entry*>(values);
    for (Index i = chosen.first; i < chosen.end(); ++i)
      to[rows_[i] - window.first] = scale * from[i];
  });
}

}  // namespace phaseline
