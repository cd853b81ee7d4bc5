#include "operators/wavelets/wavelet_step.hpp"

#include <algorithm>

namespace phaseline {
namespace {

Range halved(Range even) { return {even.first / 2, even.count / 2}; }

}  // namespace

SlabShape SlabShape::corner() const {
  const Index first = (own.first + 1) / 2;
  return {
      rows / 2, (lines + 1) / 2, (entries + 1) / 2, {first, (own.end() + 1) / 2 - first}, width};
}

WaveletStep::WaveletStep(const Communicator& group, SlabShape shape, const FilterBank& forward,
                         const FilterBank& inverse)
    : shape_(shape),
      forward_(forward),
      inverse_(inverse),
      signal_(group, shape.rows, shape.own, forward.window(shape.own), shape.slab_reals()),
      details_(group, shape.rows, shape.own, inverse.window(shape.own), shape.slab_reals()),
      low_(group, shape.rows / 2, shape.corner().own, halved(inverse.window(shape.own)),
           shape.corner().slab_reals()),
      slab_(shape.slab_reals()),
      line_(std::max(shape.entries, chunk + 2 * FilterBank::longest) * shape.width) {}

void WaveletStep::analyse(const double* x, double* coefficients) {
  signal_.exchange(x);
  if (shape_.entries == 1) return analyse_line(coefficients);
  for (Index row = shape_.own.first; row < shape_.own.end(); ++row) {
    const Range window = forward_.window({row, 1});
    FilterBank::Sources rows;
    for (Index k = 0; k < window.count; ++k) rows[k] = signal_.at(window.first + k);
    forward_.combine(row, rows, slab_.span());
    finish_slab(forward_, coefficients + (row - shape_.own.first) * shape_.slab_reals());
  }
}

void WaveletStep::synthesise(const double* coefficients, const double* low, double* x) {
  details_.exchange(coefficients);
  low_.exchange(low);
  if (shape_.entries == 1) return synthesise_line(x);
  for (Index row = shape_.own.first; row < shape_.own.end(); ++row) {
    combine_rows(row);
    finish_slab(inverse_, x + (row - shape_.own.first) * shape_.slab_reals());
  }
}

void WaveletStep::combine_rows(Index row) const {
  const Range window = inverse_.window({row, 1});
  const Index half = shape_.line_reals() / 2;
  FilterBank::Sources details;
  FilterBank::Sources low;
  for (Index k = 0; k < window.count; ++k) {
    details[k] = details_.at(window.first + k);
    if (k % 2 == 0) low[k] = low_.at((window.first + k) / 2);
  }
  for (Index part = 0; part < 2 * shape_.lines; ++part) {
    const bool is_corner = part % 2 == 0 && part / 2 < shape_.corner().lines;
    FilterBank::Sources rows;
    for (Index k = 0; k < window.count; ++k)
      rows[k] = is_corner && k % 2 == 0 ? low[k] + part / 2 * half : details[k] + part * half;
    inverse_.combine(row, rows, slab_.span().subspan(part * half, half));
  }
}

void WaveletStep::finish_slab(const FilterBank& bank, double* out) const {
  const Index lines = shape_.lines;
  if (lines == 1) return bank.line(slab_.data(), shape_.entries, out);
  const auto banded = [lines](Index line) { return line % 2 * (lines / 2) + line / 2; };
  for (Index line = 0; line < lines; ++line) {
    const Range window = bank.window({line, 1});
    FilterBank::Sources inputs;
    for (Index k = 0, input = wrap(window.first, lines); k < window.count; ++k) {
      inputs[k] = slab_.data() + (bank.inverts() ? banded(input) : input) * shape_.line_reals();
      if (++input == lines) input = 0;
    }
    bank.combine(line, inputs, line_.span().first(shape_.line_reals()));
    bank.line(line_.data(), shape_.entries,
              out + (bank.inverts() ? line : banded(line)) * shape_.line_reals());
  }
}

void WaveletStep::analyse_line(double* coefficients) const {
  for (Index done = 0; done < shape_.own.count; done += chunk) {
    const Range outputs{shape_.own.first + done, std::min(chunk, shape_.own.count - done)};
    const Range window = forward_.window(outputs);
    signal_.copy(window, line_.data());
    forward_.split(line_.data(), window.count);
    forward_.interleaved(outputs, coefficients + done * shape_.width);
  }
}

void WaveletStep::synthesise_line(double* x) const {
  for (Index done = 0; done < shape_.own.count; done += chunk) {
    const Range outputs{shape_.own.first + done, std::min(chunk, shape_.own.count - done)};
    const Range window = inverse_.window(outputs);
    details_.copy(window, line_.data());
    inverse_.split(line_.data(), window.count);
    low_.copy(halved(window), inverse_.phase(0));
    inverse_.interleaved(outputs, x + done * shape_.width);
  }
}

/// Gives each line's place in the whole and in the corner, and its reals.
void WaveletStep::for_corner_lines(auto visit) const {
  const SlabShape corner = shape_.corner();
  const Index first = (2 * corner.own.first - shape_.own.first) * shape_.slab_reals();
  const auto each = [&](auto reals) {
    for (Index row = 0; row < corner.own.count; ++row) {
      for (Index line = 0; line < corner.lines; ++line) {
        visit(first + 2 * row * shape_.slab_reals() + line * shape_.line_reals(),
              (row * corner.lines + line) * reals, reals);
      }
    }
  };
  // A length that is known saves a call for each entry of a one-dimensional signal.
  if (corner.line_reals() == 1) return each(std::integral_constant<Index, 1>());
  if (corner.line_reals() == 2) return each(std::integral_constant<Index, 2>());
  each(corner.line_reals());
}

void WaveletStep::take_corner(const double* coefficients, double* low) const {
  for_corner_lines([=](Index whole, Index part, auto reals) {
    std::copy_n(coefficients + whole, Index{reals}, low + part);
  });
}

void WaveletStep::put_corner(const double* low, double* coefficients) const {
  for_corner_lines([=](Index whole, Index part, auto reals) {
    std::copy_n(low + part, Index{reals}, coefficients + whole);
  });
}

}  // namespace phaseline
