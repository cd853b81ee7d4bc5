// The Gram matrix of the atoms' taps is block Toeplitz, with the activations' correlations as its
// entries. Once those are summed, the update costs nothing that grows with N.
#include "solvers/dictionary/atom_update.hpp"

#include "core/dense.hpp"
#include "core/stencil.hpp"
#include "solvers/dictionary/quadratic.hpp"

namespace phaseline {
namespace {

/// Rows of an atom lie `pitch` apart, so that a shift in two dimensions is one in memory.
struct LagGrid {
  Index pitch;
  /// The largest lag.
  Index reach;

  explicit LagGrid(const AtomLayout& layout)
      : pitch(2 * layout.width - 1), reach((layout.height - 1) * pitch + layout.width - 1) {}
  Index lags() const { return 2 * reach + 1; }
};

std::pair<std::vector<Place>, std::vector<double>> active_entries(Entries all) {
  std::vector<Place> places;
  std::vector<double> values;
  for (Index i = 0; i < all.size(); ++i) {
    if (all.values[i] == 0) continue;
    places.push_back(all.places[i]);
    values.push_back(all.values[i]);
  }
  return {std::move(places), std::move(values)};
}

/// For atoms k and l and each lag, the sum of R_k[p] R_l[p + lag].
std::vector<double> lag_sums(const Convolution& convolution, const Factors& factors) {
  const AtomLayout& layout = convolution.layout();
  const LagGrid grid(layout);
  const auto [places, values] = active_entries(factors.support.spread(factors.values));
  const Index count = std::ssize(places);
  const auto at = [&](Index k, Index l) {
    return (k * layout.atoms + l) * grid.lags() + grid.reach;
  };
  std::vector<double> forward(layout.atoms * layout.atoms * grid.lags());
  for (Index row = 0; row < layout.height; ++row) {
    for (Index i = 0, first = 0; i < count; ++i) {
      if (!convolution.signal().local.contains(places[i].position)) continue;
      const Index centre = places[i].position + row * layout.columns;
      first = std::max(first, i + 1);
      while (first < count && places[first].position <= centre - layout.width) ++first;
      for (Index j = first; j < count && places[j].position < centre + layout.width; ++j) {
        forward[at(places[i].atom, places[j].atom) + row * grid.pitch + places[j].position -
                centre] += values[i] * values[j];
      }
      if (row == 0) forward[at(places[i].atom, places[i].atom)] += values[i] * values[i] / 2;
    }
  }
  convolution.signal().group.sum(forward);
  std::vector<double> sums(forward.size());
  for (Index k = 0; k < layout.atoms; ++k) {
    for (Index l = 0; l < layout.atoms; ++l) {
      for (Index lag = -grid.reach; lag <= grid.reach; ++lag)
        sums[at(k, l) + lag] = forward[at(k, l) + lag] + forward[at(l, k) - lag];
    }
  }
  return sums;
}

/// That matrix for atoms scaled by the norms of their activations, which makes its diagonal 1.
class TapGram {
 public:
  TapGram(const AtomLayout& layout, const std::vector<double>& sums)
      : layout_(layout),
        grid_(layout),
        product_((grid_.reach + 4) / 4 * 4),
        stride_(grid_.reach + std::ssize(product_)),
        padded_(layout.atoms * stride_ + grid_.reach),
        filters_(layout.atoms) {
    const auto sum = [&](Index k, Index l, Index lag) {
      return sums[(k * layout.atoms + l) * grid_.lags() + grid_.reach + lag];
    };
    for (Index k = 0; k < layout.atoms; ++k) weights_.push_back(std::sqrt(sum(k, k, 0)));
    for (Index k = 0; k < layout.atoms; ++k) {
      for (Index l = 0; l < layout.atoms; ++l) {
        for (Index lag = -grid_.reach; lag <= grid_.reach; ++lag) {
          if (sum(k, l, lag) == 0 || weights_[k] == 0 || weights_[l] == 0) continue;
          filters_[k].sources.push_back(atom(l) - lag);
          filters_[k].taps.push_back(sum(k, l, lag) / weights_[k] / weights_[l]);
        }
      }
    }
  }

  double weight(Index k) const { return weights_[k]; }

  void apply(const double* in, double* out) {
    const Index width = layout_.width;
    for (Index k = 0; k < layout_.atoms; ++k) {
      for (Index row = 0; row < layout_.height; ++row, in += width)
        std::copy_n(in, width, atom(k) + row * grid_.pitch);
    }
    for (const auto& [sources, taps] : filters_) {
      weighted_sum<double>(sources, taps.data(), product_);
      for (Index row = 0; row < layout_.height; ++row)
        out = std::copy_n(&product_[row * grid_.pitch], width, out);
    }
  }

 private:
  struct Filter {
    std::vector<const double*> sources;
    std::vector<double> taps;
  };

  double* atom(Index k) { return &padded_[k * stride_ + grid_.reach]; }

  AtomLayout layout_;
  LagGrid grid_;
  std::vector<double> product_;
  Index stride_;
  std::vector<double> padded_;
  std::vector<Filter> filters_;
  std::vector<double> weights_;
};

}  // namespace

std::vector<double> best_atoms(Convolution& convolution, const SignalWindow& y,
                               const Factors& factors, double accuracy) {
  const AtomLayout& layout = convolution.layout();
  const auto atom = [taps = layout.taps()](auto all, Index k) {
    return view(all.subspan(k * taps, taps));
  };
  TapGram gram(layout, lag_sums(convolution, factors));
  const std::vector<double> reach = convolution.correlate_atoms(y, factors.support, factors.values);
  Vector b(Space::even(Communicator::self(), std::ssize(reach)));
  Vector scaled(b.space());
  for (Index k = 0; k < layout.atoms; ++k) {
    if (gram.weight(k) == 0) continue;
    atom(b.local(), k) = atom(std::span(reach), k) / gram.weight(k);
    atom(scaled.local(), k) = atom(factors.atoms, k) * gram.weight(k);
  }

  const auto project = [&](double /*step*/, Vector& x) {
    for (Index k = 0; k < layout.atoms; ++k) {
      auto part = atom(x.local(), k);
      if (const double length = part.norm(); length > gram.weight(k))
        part *= gram.weight(k) / length;
    }
  };
  const auto has_small_gap = [&](const Vector& x, const Vector& Gx) {
    double gap = 0;
    for (Index k = 0; k < layout.atoms; ++k) {
      const Eigen::VectorXd descent = atom(b.local(), k) - atom(Gx.local(), k);
      gap += gram.weight(k) * descent.norm() - descent.dot(atom(x.local(), k));
    }
    return gap <= accuracy;
  };
  constexpr Index most_steps = 50;
  double curvature = 1;
  minimise(
      {b, [&](const Vector& x, Vector& Gx) { gram.apply(x.local().data(), Gx.local().data()); },
       project, has_small_gap},
      most_steps, curvature, scaled);

  std::vector<double> atoms(factors.atoms.begin(), factors.atoms.end());
  for (Index k = 0; k < layout.atoms; ++k) {
    if (gram.weight(k) > 0) atom(std::span(atoms), k) = atom(scaled.local(), k) / gram.weight(k);
  }
  // Ranks on different processors could round differently.
  convolution.signal().group.broadcast_from(0, atoms);
  return atoms;
}

double atom_update_bytes(const AtomLayout& layout) {
  const auto atoms = static_cast<double>(layout.atoms);
  return sizeof(double) * atoms * (5 * atoms + 10) * static_cast<double>(LagGrid(layout).lags());
}

}  // namespace phaseline
