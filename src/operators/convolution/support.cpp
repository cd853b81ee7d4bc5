#include "operators/convolution/support.hpp"

#include <cstring>

namespace phaseline {
namespace {

Range seen_from(Range own, const AtomLayout& layout) {
  const Index reach = 2 * layout.span();
  return overlap({own.first - reach, own.count + 2 * reach}, {0, layout.size()});
}

Index count_before(std::span<const Place> places, Index position) {
  return std::ranges::lower_bound(places, position, {},
                                  [](Place place) -> Index { return place.position; }) -
         places.begin();
}

}  // namespace

PlaceSet::PlaceSet(const AtomLayout& layout, const Space& signal, std::vector<Place> own)
    : space_(Space::of_counts(signal.group, std::ssize(own), Field::real)),
      window_(space_.local),
      places_(std::move(own)) {
  const Communicator& group = signal.group;
  if (group.size() == 1 || space_.size == 0) return;
  // All ranks count the places before each end of every rank's window.
  const Range seen = seen_from(signal.local, layout);
  std::vector<double> ends = group.all_gather(
      std::array{static_cast<double>(seen.first), static_cast<double>(seen.end())});
  for (double& end : ends)
    end = static_cast<double>(count_before(places_, static_cast<Index>(end)));
  group.sum(ends);
  const Index rank = group.rank();
  window_ = {static_cast<Index>(ends[2 * rank]),
             static_cast<Index>(ends[2 * rank + 1] - ends[2 * rank])};
  halo_.emplace(group, space_.size, space_.local, window_, 1);

  std::vector<double> codes(places_.size());
  std::ranges::transform(places_, codes.begin(), [&](Place place) {
    return static_cast<double>(place.position * layout.atoms + place.atom);
  });
  values_.resize(window_.count);
  halo_->exchange(codes.data());
  halo_->copy(window_, values_.data());
  places_.resize(window_.count);
  std::ranges::transform(values_, places_.begin(), [&](double real) {
    const auto code = static_cast<Index>(real);
    return Place::at(code / layout.atoms, code % layout.atoms);
  });
}

Entries PlaceSet::spread(std::span<const double> values) const {
  if (!halo_) return {places_, values};
  halo_->exchange(values.data());
  halo_->copy(window_, values_.data());
  return {places_, values_};
}

SignalWindow::SignalWindow(const AtomLayout& layout, const Space& signal,
                           std::span<const double> own)
    : size_(signal.size),
      share_(signal.local),
      own_(own.data()),
      halo_(signal.group, size_, signal.local, seen_from(signal.local, layout), 1) {
  halo_.exchange(own.data());
}

void SignalWindow::read(Range samples, double* out) const {
  // Long reads follow each other, and the library's copy does not look ahead.
  constexpr Index line = 8;
  constexpr Index lead = 512;
  if (samples.count >= lead && overlap(samples, share_) == samples) {
    const double* in = own_ + (samples.first - share_.first);
    Index i = 0;
    for (; i + line <= samples.count; i += line) {
      __builtin_prefetch(in + i + lead);
      std::memcpy(out + i, in + i, line * sizeof(double));
    }
    std::copy(in + i, in + samples.count, out + i);
    return;
  }
  const Range inside = overlap(samples, {0, size_});
  if (inside.count < samples.count) std::fill_n(out, samples.count, 0);
  if (inside.count > 0) halo_.copy(inside, out + (inside.first - samples.first));
}

}  // namespace phaseline
