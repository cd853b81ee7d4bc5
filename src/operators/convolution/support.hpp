#pragma once

#include <compare>
#include <optional>

#include "core/halo.hpp"
#include "core/vector.hpp"
#include "operators/convolution/atom_layout.hpp"

// What a rank sees of a signal and of its activations: its own share, and two spans of an atom on
// either side, however many ranks those lie on.
namespace phaseline {

/// Of one activation.
struct Place {
  std::int32_t position;
  std::int32_t atom;

  static Place at(Index position, Index atom) {
    return {static_cast<std::int32_t>(position), static_cast<std::int32_t>(atom)};
  }
  auto operator<=>(const Place&) const = default;
};

/// Activations, in rising order of place.
struct Entries {
  std::span<const Place> places;
  std::span<const double> values;

  Index size() const { return std::ssize(places); }
  Entries part(Range indices) const {
    return {places.subspan(indices.first, indices.count),
            values.subspan(indices.first, indices.count)};
  }
};

/// Places, each on the rank that has its position of the signal.
class PlaceSet {
 public:
  /// `own` must rise. Collective.
  PlaceSet(const AtomLayout& layout, const Space& signal, std::vector<Place> own);

  /// Of vectors with a value for each place.
  const Space& space() const { return space_; }
  std::span<const Place> own() const {
    return std::span(places_).subspan(space_.local.first - window_.first, space_.local.count);
  }
  /// With the neighbours' activations. Valid until the next call. Collective.
  Entries spread(std::span<const double> values) const;

 private:
  Space space_;
  Range window_;
  std::vector<Place> places_;
  mutable std::optional<Halo> halo_;
  mutable std::vector<double> values_;
};

class SignalWindow {
 public:
  /// `own` must outlive it, and stay as it is. Collective.
  SignalWindow(const AtomLayout& layout, const Space& signal, std::span<const double> own);

  /// Samples beyond the signal's ends are zero.
  void read(Range samples, double* out) const;
  /// Warns that this rank's samples from here on will be read.
  void prefetch(Index sample) const {
    __builtin_prefetch(own_ + (sample - share_.first));
    __builtin_prefetch(own_ + (sample - share_.first) + 8);
  }

 private:
  Index size_;
  Range share_;
  const double* own_;
  Halo halo_;
};

}  // namespace phaseline
