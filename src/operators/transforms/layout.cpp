#include "operators/transforms/layout.hpp"

#include <bit>
#include <cmath>
#include "formulas/levels.hpp"

namespace phaseline {
namespace {

/// The most even split into rows and columns, with the columns a multiple of `step`.
std::vector<Index> balanced_sides(Index size, Index step) {
  if (size % step != 0) return {size, 1};
  auto rows = static_cast<Index>(std::sqrt(size / step));
  while (size / step % rows != 0) --rows;
  return {rows, size / rows};
}

}  // namespace

TransformLayout::TransformLayout(const Settings& settings, Kind kind)
    : kind_(kind), size_(settings.integer("problem.N")) {
  require_at_most_square(settings);
  sides_ = sides_of(settings);
  const bool is_binary = kind == Kind::hadamard || kind == Kind::walsh;
  if (is_binary && !std::has_single_bit(static_cast<std::uint64_t>(size_))) {
    throw SettingError("problem.N", "{} needs a power of two, not N = {}",
                       settings.text("operator.name"), size_);
  }
  if (kind == Kind::hadamard) sides_.clear();  // a Kronecker product, the same for every shape
  const bool is_line = sides_.size() < 2;
  if (is_line) sides_ = balanced_sides(size_, kind == Kind::cosine ? 2 : 1);
  is_one_long_line_ = is_line && !is_binary && sides_.back() > 1;

  constexpr Index short_line = 1 << 16;
  const Index longest = std::ranges::max(sides_);
  if (group_size(settings) > 1 &&
      longest > std::max(short_line, size_ / group_size(settings) / 4)) {
    throw SettingError(
        "problem.N",
        "N = {} splits no better than into lines of {}, too long to share over ranks; choose "
        "{} N with two large factors, such as a power of two",
        size_, longest, kind == Kind::cosine ? "an even" : "an");
  }
}

OperatorTraits TransformLayout::traits() const {
  const auto width = static_cast<double>(reals_per_entry(field()));
  const auto N = static_cast<double>(size_);
  const auto longest = static_cast<double>(std::ranges::max(sides_));
  const double slab = sides_.size() > 2 ? N / static_cast<double>(sides_.front()) : 0;
  // The matrix between the stages and its twiddles; tiles, lines and FFTW's tables.
  return {.field = field(),
          .bytes = sizeof(double) * width * N * 1.1,
          .bytes_each = sizeof(double) * width * (std::min(256 * longest, 16 * N) + slab),
          .product_cost =
              width * N * std::log2(N + 1) * (kind_ >= Kind::hadamard ? 0.12 : 0.25) + 1000};
}

std::unique_ptr<Transform> TransformLayout::make(const Communicator& group) const {
  if (is_one_long_line_) {
    return (kind_ == Kind::cosine ? long_cosine : long_fourier)(group, sides_[0], sides_[1]);
  }
  constexpr std::array<LineFactory, 4> lines{cosine_line, fourier_line, hadamard_line,
                                             hadamard_line};
  return separable_transform(group, sides_, field(), lines[static_cast<std::size_t>(kind_)]);
}

Key random_signs_key() {
  return Key::flag("signs", "false", "Multiplies the columns by random signs.");
}

}  // namespace phaseline
