#include "operators/convolution/convolution.hpp"

#include "core/stop.hpp"

namespace phaseline {
namespace {

/// Finds the entries in ranges of positions whose ends never fall. Among sparse activations these
/// are short and near each other, so a search from the start would cost more than the products.
class RisingRanges {
 public:
  explicit RisingRanges(Entries entries) : entries_(entries) {}

  Range indices(Range positions) {
    first_ = advance(first_, positions.first);
    end_ = advance(std::max(first_, end_), positions.end());
    return {first_, end_ - first_};
  }
  Entries within(Range positions) { return entries_.part(indices(positions)); }

 private:
  Index advance(Index index, Index position) const {
    for (const Index stride : {64, 8, 1}) {
      while (index + stride <= entries_.size() &&
             entries_.places[index + stride - 1].position < position)
        index += stride;
    }
    return index;
  }

  Entries entries_;
  Index first_ = 0;
  Index end_ = 0;
};

/// Scattered places would each wait for memory.
void prefetch_after(Range indices, const PlaceSet& support, const SignalWindow& y) {
  constexpr Index lead = 12;
  const std::span places = support.own();
  const Range ahead =
      overlap({indices.first + lead, std::min(indices.count, lead)}, {0, std::ssize(places)});
  for (Index i = ahead.first; i < ahead.end(); ++i) y.prefetch(places[i].position);
}

}  // namespace

Convolution::Convolution(const AtomLayout& layout, Space signal, std::optional<Evaluation> forced)
    : layout_(layout),
      signal_(std::move(signal)),
      costs_(layout),
      forced_(forced),
      samples_(costs_.tile() + 3 * layout.span() + 2 * Kernel::margin(layout)),
      rows_(costs_.tile() * layout.atoms) {}

Kernel& Convolution::kernel(Index activations, std::span<const double> atoms) {
  const Evaluation chosen = evaluation(activations);
  auto& [kernel, held] = kernels_[static_cast<std::size_t>(chosen)];
  if (!kernel) {
    kernel = chosen == Evaluation::sparse   ? sparse_kernel(layout_)
             : chosen == Evaluation::direct ? direct_kernel(layout_)
                                            : fourier_kernel(layout_, costs_.fourier_length());
  }
  if (!atoms.empty() && !std::ranges::equal(atoms, held)) {
    held.assign(atoms.begin(), atoms.end());
    kernel->set_atoms(atoms);
  }
  return *kernel;
}

void Convolution::for_each_tile(auto visit) const {
  const Range own = signal_.local;
  for (Index first = own.first; first < own.end(); first += costs_.tile())
    visit(overlap({first, costs_.tile()}, own));
}

/// Calls `visit` with tiles that hold all of this rank's places, and the indices of those. Sparse
/// evaluation leaves out long gaps, so that its time does not depend on N.
void Convolution::for_each_cluster(const PlaceSet& support, auto visit) const {
  const std::span places = support.own();
  const bool is_sparse = evaluation(support.space().size) == Evaluation::sparse;
  const Index longest_gap = layout_.span() + 128;
  RisingRanges ranges({places, {}});
  for (Index first = 0; first < std::ssize(places);) {
    const Index start = places[first].position;
    Index end = first + 1;
    if (is_sparse) {
      while (end < std::ssize(places) && places[end].position < start + costs_.tile() &&
             places[end].position - places[end - 1].position < longest_gap)
        ++end;
    } else {
      end = ranges.indices({start, costs_.tile()}).end();
    }
    visit(Range{start, places[end - 1].position + 1 - start}, Range{first, end - first});
    first = end;
  }
}

void Convolution::clear_unfit(Range positions, Index rows) {
  Index done = positions.first;
  const auto clear_up_to = [&](Range run) {
    for (Index k = 0; k < rows; ++k)
      std::fill_n(rows_.data() + k * positions.count + done - positions.first, run.first - done, 0);
    done = run.end();
  };
  layout_.for_each_run(positions, clear_up_to);
  clear_up_to({positions.end(), 0});
}

void Convolution::synthesize(double factor, const Factors& factors, std::span<double> out) {
  RisingRanges entries(factors.support.spread(factors.values));
  Kernel& filter = kernel(factors.support.space().size, factors.atoms);
  for_each_tile([&](Range tile) {
    const Entries near = entries.within(reaching(tile));
    if (near.size() == 0) return;
    double* target = &out[tile.first - signal_.local.first];
    std::copy_n(target, tile.count, samples());
    filter.synthesize(factor, near, tile, samples());
    std::copy_n(samples(), tile.count, target);
  });
}

void Convolution::correlate(const SignalWindow& y, const PlaceSet& support,
                            std::span<const double> atoms, std::span<double> out) {
  Kernel& filter = kernel(support.space().size, atoms);
  for_each_cluster(support, [&](Range positions, Range own) {
    prefetch_after(own, support, y);
    y.read(covered(positions), samples());
    filter.correlate_at(samples(), positions, support.own().subspan(own.first, own.count),
                        &out[own.first]);
  });
}

void Convolution::gram(const Factors& factors, std::span<double> out) {
  const PlaceSet& support = factors.support;
  RisingRanges entries(support.spread(factors.values));
  Kernel& filter = kernel(support.space().size, factors.atoms);
  for_each_cluster(support, [&](Range positions, Range own) {
    const Range range = covered(positions);
    std::fill_n(samples(), range.count, 0);
    filter.synthesize(1, entries.within(reaching(range)), range, samples());
    filter.correlate_at(samples(), positions, support.own().subspan(own.first, own.count),
                        &out[own.first]);
  });
}

std::vector<double> Convolution::correlate_atoms(const SignalWindow& y, const PlaceSet& support,
                                                 std::span<const double> values) {
  std::vector<double> atoms(layout_.atoms * layout_.taps());
  Kernel& filter = kernel(support.space().size);
  for_each_cluster(support, [&](Range positions, Range own) {
    prefetch_after(own, support, y);
    y.read(covered(positions), samples());
    filter.add_to_atoms(samples(), positions, Entries{support.own(), values}.part(own),
                        atoms.data());
  });
  signal_.group.sum(atoms);
  return atoms;
}

void Convolution::scan(const SignalWindow& y, const Factors& factors,
                       const std::function<void(const Tile&, double* rows)>& visit) {
  throw_if_stopped(signal_.group);
  ++scans_;
  RisingRanges entries(factors.support.spread(factors.values));
  RisingRanges own({factors.support.own(), factors.values});
  Kernel& synthesis = kernel(factors.support.space().size, factors.atoms);
  Kernel& analysis = kernel(layout_.positions() * layout_.atoms, factors.atoms);
  for_each_tile([&](Range positions) {
    const Range range = covered(positions);
    y.read(range, samples());
    if (const Entries near = entries.within(reaching(range)); near.size() > 0)
      synthesis.synthesize(-1, near, range, samples());
    analysis.correlate(samples(), positions, rows_.data());
    clear_unfit(positions, layout_.atoms);
    visit({positions, samples(), own.indices(positions)}, rows_.data());
  });
}

void Convolution::around_activations(const SignalWindow& y, const Factors& factors, Index extra,
                                     const std::function<void(const Tile&)>& visit) {
  RisingRanges entries(factors.support.spread(factors.values));
  Kernel& filter = kernel(factors.support.space().size, factors.atoms);
  for_each_cluster(factors.support, [&](Range positions, Range own) {
    const Range range = covered({positions.first - extra, positions.count + 2 * extra});
    y.read(range, samples());
    filter.synthesize(-1, entries.within(reaching(range)), range, samples());
    visit({positions, samples() + extra, own});
  });
}

void Convolution::window_energies(const SignalWindow& y,
                                  const std::function<void(Range, const double*)>& visit) {
  const std::vector<double> ones(layout_.atoms * layout_.taps(), 1);
  Kernel& filter = kernel(layout_.positions() * layout_.atoms, ones);
  for_each_tile([&](Range positions) {
    const Range range = covered(positions);
    y.read(range, samples());
    for (double& sample : std::span(samples(), range.count)) sample *= sample;
    filter.correlate(samples(), positions, rows_.data());
    clear_unfit(positions, 1);
    visit(positions, rows_.data());
  });
}

}  // namespace phaseline
