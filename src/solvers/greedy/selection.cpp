#include "solvers/greedy/selection.hpp"

#include "core/order_statistic.hpp"

namespace phaseline {

Support largest_entries(const Vector& v, Index count) {
  const Communicator& group = v.space().group;
  Support places(v.space().local.count);
  std::vector<double> squares;
  with_entry_type(v.space().field, [&]<class Entry>(Entry) {
    const std::span entries = as_entries<Entry>(v.local());
    std::size_t found = 0;
    for (Index j = 0; j < std::ssize(entries); ++j) {
      // Written either way, since a branch here is unpredictable.
      places[found] = j;
      found += std::norm(entries[j]) > 0 ? 1 : 0;
    }
    places.resize(found);
    squares.resize(found);
    for (std::size_t i = 0; i < found; ++i) squares[i] = std::norm(entries[places[i]]);
  });
  Support chosen = largest_values(squares, count, group);
  for (Index& place : chosen) place = places[place];
  return chosen;
}

void keep_only(const Support& support, Vector& v) {
  const Index width = reals_per_entry(v.space().field);
  const std::span reals = v.local();
  std::vector<double> kept(support.size() * width);
  for (Index part = 0; part < width; ++part) {
    for (Index i = 0; i < std::ssize(support); ++i)
      kept[i * width + part] = reals[support[i] * width + part];
  }
  set_zero(v);
  for (Index part = 0; part < width; ++part) {
    for (Index i = 0; i < std::ssize(support); ++i)
      reals[support[i] * width + part] = kept[i * width + part];
  }
}

}  // namespace phaseline
