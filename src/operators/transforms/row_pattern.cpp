#include "operators/transforms/row_pattern.hpp"

#include "core/errors.hpp"
#include "core/order_statistic.hpp"
#include "core/permutation.hpp"
#include "operators/mask.hpp"
#include "operators/transforms/line_transform.hpp"

namespace phaseline {
namespace {

using Kind = TransformLayout::Kind;

/// The sign changes of a row of Sylvester's matrix: the reversed bits, read as a Gray code.
Index sequency(Index row, Index side) {
  Index changes = 0;
  for (Index bit = 1; bit < side; bit *= 2)
    changes = 2 * changes + ((changes & 1) ^ ((row & bit) != 0 ? 1 : 0));
  return changes;
}

/// Refuses a mask that has the zero frequency only where the other layout would put it.
void check_layout(const Settings& settings) {
  if (settings.has("operator.layout") || settings.flag("operator.mask_has_middle") ||
      !settings.flag("operator.mask_has_corner")) {
    return;
  }
  throw SettingError("operator.mask",
                     "it samples its first entry but not its middle, where the zero frequency is "
                     "expected; set operator.layout to plain, or to centred if that is meant");
}

}  // namespace

std::vector<Key> RowPattern::keys(Kind kind) {
  std::vector<Key> keys{
      Key::choice(
          "pattern", "uniform", {"uniform", "multilevel", "variable_density"},
          "How the rows are drawn. Multilevel follows problem.levels and problem.sparsities."),
      Key::real("power", "2", {0, 20},
                "A variable density is proportional to (1 + |frequency|^2)^(-power/2), up to 1."),
      Key::of(Key::Type::file, "mask",
              "In place of a pattern: an array file whose mask is 1 where it measures. It sets m, "
              "and is broadcast to the signal's shape or else sets that.")};
  if (kind != Kind::fourier) return keys;
  keys.push_back(Key::choice(
      "layout", "", {"centred", "shifted", "plain"},
      "What a mask and k-space are laid out as: fftshift(fft(ifftshift(x))), as in BART and SigPy "
      "and by default; fftshift(fft(x)); or fft(x)."));
  return keys;
}

RowPattern::RowPattern(const Settings& settings, Kind kind)
    : settings_(settings.within({"operator", "problem"})),
      kind_(kind),
      pattern_(settings.has("operator.pattern") ? settings.text("operator.pattern") : "uniform"),
      sides_(sides_of(settings)),
      rows_(settings.integer("problem.m")) {
  if (pattern_ == "multilevel") tiles_ = Levels(settings).tiles(rows_, kind == Kind::walsh);
  if (!settings.has("operator.mask")) {
    if (settings.has("operator.layout")) throw SettingError("operator.layout", "this needs a mask");
    return;
  }
  if (!is_uniform()) throw SettingError("operator.pattern", "give this or a mask, but not both");
  pattern_ = "mask";
  if (kind != Kind::fourier) return;
  layout_ = settings.has("operator.layout") ? settings.text("operator.layout") : "centred";
  check_layout(settings);
}

RowPattern::Coordinates RowPattern::coordinates(Index natural) const {
  Coordinates along{};
  for (std::size_t axis = sides_.size(); axis-- > 0; natural /= sides_[axis]) {
    along[axis] = natural % sides_[axis];
    if (kind_ == Kind::walsh) along[axis] = sequency(along[axis], sides_[axis]);
  }
  return along;
}

RowPattern::Coordinates RowPattern::ranks(Index natural) const {
  Coordinates along = coordinates(natural);
  for (std::size_t axis = 0; kind_ == Kind::fourier && axis < sides_.size(); ++axis) {
    // The frequencies 0, 1, -1, 2, ...
    const Index k = along[axis];
    along[axis] = std::max<Index>(0, 2 * k <= sides_[axis] ? 2 * k - 1 : 2 * (sides_[axis] - k));
  }
  return along;
}

Index RowPattern::place_of(Index natural) const {
  const Coordinates along = coordinates(natural);
  Index place = 0;
  for (std::size_t axis = 0; const Index side : sides_)
    place = place * side + (along[axis++] + (layout_ == "plain" ? 0 : side / 2)) % side;
  return place;
}

std::vector<Complex> RowPattern::phases(const Transform& transform, const RowSample& sample) const {
  if (layout_ != "centred") return {};
  std::vector<Complex> phases;
  for (const Index slot : sample.rows()) {
    const Coordinates along = coordinates(transform.natural_index(slot));
    Complex& phase = phases.emplace_back(1);
    for (std::size_t axis = 0; const Index side : sides_)
      phase *= std::conj(root_of_unity(along[axis++] * (side / 2), side));
  }
  return phases;
}

std::vector<bool> RowPattern::from_mask(const Transform& transform) const {
  const std::vector<double> mask = read_mask(settings_);
  const Range slots = transform.local_slots();
  std::vector<bool> chosen(slots.count);
  for (Index i = 0; i < slots.count; ++i)
    chosen[i] = mask[place_of(transform.natural_index(slots.first + i))] == 1;
  return chosen;
}

std::vector<bool> RowPattern::by_levels(const Transform& transform, const Stream& random) const {
  std::vector<Permutation> orders;
  orders.reserve(tiles_.size());
  for (const Levels::Tile& tile : tiles_)
    orders.emplace_back(std::max<Index>(tile.size, 1), random.fork(std::ssize(orders)));
  const Index bands = tiles_.back().bands[0] + 1;
  const Range slots = transform.local_slots();
  std::vector<bool> chosen(slots.count);
  for (Index i = 0; i < slots.count; ++i) {
    const Coordinates along = ranks(transform.natural_index(slots.first + i));
    Index number = std::ssize(tiles_) - 1;
    Index within = 0;
    for (Index axis = 0, step = std::ssize(tiles_) / bands; step > 0; ++axis, step /= bands) {
      while (along[axis] < tiles_[number].frequencies[axis].first) number -= step;
      const Range band = tiles_[number].frequencies[axis];
      within = within * band.count + along[axis] - band.first;
    }
    std::uint32_t position = 0;
    const Levels::Tile& tile = tiles_[number];
    if (tile.samples < tile.size) orders[number].positions(within, {&position, 1});
    chosen[i] = position < tile.samples;
  }
  return chosen;
}

// Ohlsson's (1998) sequential Poisson sampling, which gives exactly m.
std::vector<bool> RowPattern::by_density(const Transform& transform, const Stream& random) const {
  const Range slots = transform.local_slots();
  const double exponent = -settings_.real("operator.power") / 2;
  std::vector<double> priorities(slots.count);
  random.uniform(slots.first, priorities);
  for (Index i = 0; i < slots.count; ++i) {
    double squares = 1;
    for (const Index rank : ranks(transform.natural_index(slots.first + i))) {
      const Index frequency = kind_ == Kind::fourier ? (rank + 1) / 2 : rank;
      squares += static_cast<double>(frequency * frequency);
    }
    priorities[i] = std::pow(squares, exponent) / priorities[i];
  }
  std::vector<bool> chosen(slots.count);
  for (const Index i : largest_values(priorities, rows_, transform.domain().group))
    chosen[i] = true;
  return chosen;
}

RowSample RowPattern::draw(const Transform& transform, const Stream& random) const {
  Space outputs = transform.domain();
  outputs.local = transform.local_slots();
  if (is_uniform()) return {outputs, rows_, random};
  if (is_mask()) return {outputs, from_mask(transform)};
  return {outputs,
          pattern_ == "multilevel" ? by_levels(transform, random) : by_density(transform, random)};
}

}  // namespace phaseline
