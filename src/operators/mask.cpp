#include "operators/mask.hpp"

#include <fmt/ranges.h>

#include <numeric>

#include "core/errors.hpp"
#include "io/named_files.hpp"
#include "io/stored_array.hpp"

namespace phaseline {
namespace {

using Sides = std::vector<Index>;

Index count_entries(const Sides& sides) {
  return std::reduce(sides.begin(), sides.end(), Index{1}, std::multiplies());
}

std::string format_sides(const Sides& sides) { return fmt::to_string(fmt::join(sides, "x")); }

/// Returns the last `axis_count` sides, after any leading sides of 1 that this takes.
Sides get_last_sides(Sides sides, std::size_t axis_count) {
  sides.insert(sides.begin(), axis_count, 1);
  return {sides.end() - static_cast<Index>(axis_count), sides.end()};
}

/// Returns the mask's sides with one for each axis of `signal`, or nothing if they do not fit.
std::optional<Sides> align_mask(const Sides& mask, const Sides& signal) {
  if (count_stacked_arrays(signal, mask) == 1) return signal;
  Sides aligned = get_last_sides(mask, signal.size());
  const bool fits = std::ranges::equal(aligned, signal, [](Index mask_side, Index signal_side) {
    return mask_side == 1 || mask_side == signal_side;
  });
  if (!fits || count_entries(aligned) != count_entries(mask)) return std::nullopt;
  return aligned;
}

/// Returns the sides of one signal, for a k-space or a stack of them with the sides `kspace`.
Sides infer_signal_sides(const Sides& mask, const Sides& kspace) {
  if (count_stacked_arrays(kspace, mask) == 1) return mask;
  const Sides sides = get_last_sides(kspace, mask.size());
  if (!align_mask(mask, sides)) {
    throw InputError(
        "it has the shape {}, but data.kspace has {}; each side of the mask must be that of "
        "k-space or 1, and a stack must have the count first",
        format_sides(mask), format_sides(kspace));
  }
  if (mask.size() == 1) {
    throw InputError(
        "it is a vector of {0}, so data.kspace of the shape {1} is ambiguous; set problem.shape = "
        "{2} if the mask selects lines of an image, or problem.shape = {3} for a stack of vectors",
        mask.front(), format_sides(kspace), format_sides(get_last_sides(kspace, 2)), kspace.back());
  }
  return sides;
}

Sides choose_signal_sides(const Settings& files, const Sides& mask) {
  if (files.has("problem.shape")) return to_sides(files.text("problem.shape"));
  if (files.has("data.shape")) return infer_signal_sides(mask, to_sides(files.text("data.shape")));
  return mask;
}

}  // namespace

std::optional<Index> count_stacked_arrays(Sides stack, Sides signal) {
  std::erase(stack, 1);
  std::erase(signal, 1);
  if (get_last_sides(stack, signal.size()) != signal) return std::nullopt;
  return count_entries(stack) / count_entries(signal);
}

Settings read_mask_facts(const Settings& files) {
  const StoredArray stored(files.text("operator.mask"), "mask");
  if (stored.shape().size() > 3 || stored.field() != Field::real)
    throw InputError("a mask must be real, and have at most three sides");
  const std::vector<double> mask = stored.read_all();
  const Index ones = std::ranges::count(mask, 1.0);
  if (ones == 0 || ones + std::ranges::count(mask, 0.0) != std::ssize(mask))
    throw InputError("a mask must hold only 0 and 1, and at least one 1");
  const Sides sides = choose_signal_sides(files, stored.shape());
  if (!align_mask(stored.shape(), sides)) {
    throw InputError(
        "it has the shape {}, but problem.shape = {}; each side of the mask must be that of the "
        "signal or 1",
        format_sides(stored.shape()), format_sides(sides));
  }
  Index middle = 0;
  for (const Index side : stored.shape()) middle = middle * side + side / 2;
  Settings facts;
  facts.set("problem.N", count_entries(sides));
  facts.set("problem.shape", format_sides(sides));
  facts.set("problem.m", ones * (count_entries(sides) / std::ssize(mask)));
  facts.set("operator.mask_has_corner", mask.front() == 1 ? "true" : "false");
  facts.set("operator.mask_has_middle", mask[middle] == 1 ? "true" : "false");
  return facts;
}

std::vector<double> read_mask(const Settings& settings) {
  const StoredArray stored(check_unchanged(settings, "operator.mask"), "mask");
  std::vector<double> mask = stored.read_all();
  const Sides sides = to_sides(settings.text("problem.shape"));
  if (count_entries(sides) == std::ssize(mask)) return mask;
  const Sides from = get_last_sides(stored.shape(), 3);
  const Sides to = get_last_sides(sides, 3);
  std::vector<double> broadcast;
  broadcast.reserve(count_entries(sides));
  for (Index slab = 0; slab < to[0]; ++slab) {
    for (Index row = 0; row < to[1]; ++row) {
      const Index first = (slab % from[0] * from[1] + row % from[1]) * from[2];
      for (Index column = 0; column < to[2]; ++column)
        broadcast.push_back(mask[first + column % from[2]]);
    }
  }
  return broadcast;
}

}  // namespace phaseline
