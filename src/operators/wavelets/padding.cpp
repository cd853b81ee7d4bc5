#include "operators/wavelets/padding.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace phaseline {
namespace {

Range entries_in(Range rows, const SlabShape& sides) {
  const Range inside = overlap(rows, {0, sides.rows});
  const Index slab = sides.lines * sides.entries;
  return {inside.first * slab, inside.count * slab};
}

Range rows_over(Range entries, const SlabShape& sides) {
  const Index slab = sides.lines * sides.entries;
  const Index first = entries.first / slab;
  return {first, entries.count == 0 ? 0 : (entries.end() - 1) / slab + 1 - first};
}

/// Returns this rank's rows of `padded` that lie beyond the signal.
Range get_padding_rows(const SlabShape& sides, const SlabShape& padded) {
  return overlap(padded.own, {sides.rows, padded.rows - sides.rows});
}

/// Returns the rows of the signal that those mirror. Padding is always shorter than its side.
Range get_mirrored_rows(const SlabShape& sides, const SlabShape& padded) {
  const Range rows = get_padding_rows(sides, padded);
  return rows.count == 0 ? Range{} : Range{2 * sides.rows - rows.end(), rows.count};
}

/// Of `total` consecutive items of `width` reals, fills those from `filled` on by reflection.
void mirror_items(double* items, Index filled, Index total, Index width) {
  for (Index item = filled; item < total; ++item)
    std::copy_n(items + (2 * filled - 1 - item) * width, width, items + item * width);
}

/// The real and the imaginary part of an entry; a real entry has only the first.
using EntryParts = std::array<double, 2>;
constexpr std::size_t lane_count = 8;

/// Returns the sum of entries of `width` reals, in an order that does not depend on their address.
EntryParts sum_entries(std::span<const double> reals, Index width) {
  std::array<double, lane_count> lanes{};
  std::size_t i = 0;
  for (; i + lane_count <= reals.size(); i += lane_count) {
    for (std::size_t lane = 0; lane < lane_count; ++lane) lanes[lane] += reals[i + lane];
  }
  for (; i < reals.size(); ++i) lanes[i % lane_count] += reals[i];
  EntryParts sum{};
  for (std::size_t lane = 0; lane < lane_count; ++lane) sum[lane % width] += lanes[lane];
  return sum;
}

/// Replaces each real by `operation(real, part)`, for the matching part of `entry`.
void combine_with_entry(std::span<double> reals, Index width, EntryParts entry, auto operation) {
  if (width == 1) entry[1] = entry[0];
  for (std::size_t i = 0; i + 1 < reals.size(); i += 2) {
    reals[i] = operation(reals[i], entry[0]);
    reals[i + 1] = operation(reals[i + 1], entry[1]);
  }
  if (reals.size() % 2 == 1) reals.back() = operation(reals.back(), entry[0]);
}

}  // namespace

Padding::Padding(const Space& signal, SlabShape sides, SlabShape padded)
    : group_(signal.group),
      signal_size_(signal.size),
      padded_size_(padded.rows * padded.lines * padded.entries),
      local_(signal.local),
      sides_(sides),
      padded_(padded),
      buffer_(padded.own_reals()),
      entries_(signal.group, signal.size, local_, entries_in(padded.own, sides), padded.width),
      slabs_(signal.group, padded.rows, padded.own, rows_over(local_, sides), padded.slab_reals()),
      mirrored_slabs_(signal.group, padded.rows, padded.own, get_mirrored_rows(sides, padded),
                      padded.slab_reals()) {}

void Padding::pad(const double* x, Extension extension) {
  if (padded_size_ == signal_size_) return copy_in(x);
  if (extension == Extension::symmetric) {
    copy_in(x);
    mirror_within_slabs();
    return mirror_slabs();
  }
  // Zero padding, then the rotation that takes the indicator of the signal to a constant.
  const Index width = padded_.width;
  const auto size = static_cast<double>(signal_size_);
  EntryParts mean = sum_entries(std::span(x, local_.count * width), width);
  group_.sum(mean);
  for (double& part : mean) part /= size;
  combine_with_entry(buffer_.span(), width, mean, [](double, double part) { return part; });
  copy_in(x);
  const double gain = std::sqrt(size / static_cast<double>(padded_size_)) - 1;
  combine_with_entry(buffer_.span(), width, {gain * mean[0], gain * mean[1]}, std::plus());
}

void Padding::crop(double* x, Extension extension) {
  copy_out(x);
  if (padded_size_ == signal_size_ || extension == Extension::symmetric) return;
  const Index width = padded_.width;
  const auto size = static_cast<double>(signal_size_);
  const std::span signal(x, local_.count * width);
  const EntryParts padded_sum = sum_entries(buffer_.span(), width);
  const EntryParts signal_sum = sum_entries(signal, width);
  EntryParts offset{};
  for (std::size_t part = 0; part < offset.size(); ++part) {
    offset[part] = padded_sum[part] / std::sqrt(size * static_cast<double>(padded_size_)) -
                   signal_sum[part] / size;
  }
  group_.sum(offset);
  combine_with_entry(signal, width, offset, std::plus());
}

void Padding::mirror_within_slabs() {
  for (Index row = 0; row < padded_.own.count; ++row) {
    double* slab = padded() + row * padded_.slab_reals();
    for (Index line = 0; line < sides_.lines; ++line) {
      mirror_items(slab + line * padded_.line_reals(), sides_.entries, padded_.entries,
                   padded_.width);
    }
    mirror_items(slab, sides_.lines, padded_.lines, padded_.line_reals());
  }
}

void Padding::mirror_slabs() {
  mirrored_slabs_.exchange(padded());
  const Range rows = get_padding_rows(sides_, padded_);
  for (Index row = rows.first; row < rows.end(); ++row) {
    mirrored_slabs_.copy({2 * sides_.rows - 1 - row, 1},
                         padded() + (row - padded_.own.first) * padded_.slab_reals());
  }
}

void Padding::copy_in(const double* x) {
  entries_.exchange(x);
  const Range wanted = entries_in(padded_.own, sides_);
  if (sides_.entries == 1) return entries_.copy(wanted, padded());
  for (Index line = 0; line < wanted.count / sides_.entries; ++line) {
    entries_.copy({wanted.first + line * sides_.entries, sides_.entries},
                  padded() + line / sides_.lines * padded_.slab_reals() +
                      line % sides_.lines * padded_.line_reals());
  }
}

void Padding::copy_out(double* x) {
  slabs_.exchange(padded());
  if (sides_.entries == 1) return slabs_.copy(local_, x);
  for (Index entry = local_.first; entry < local_.end();) {
    const Index line = entry / sides_.entries;
    const Index skipped = entry % sides_.entries;
    const Index count = std::min(sides_.entries - skipped, local_.end() - entry);
    x = std::copy_n(slabs_.at(line / sides_.lines) + line % sides_.lines * padded_.line_reals() +
                        skipped * padded_.width,
                    count * padded_.width, x);
    entry += count;
  }
}

}  // namespace phaseline
