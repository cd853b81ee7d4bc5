#include "solvers/dictionary/seeding.hpp"

#include "core/dense.hpp"
#include "operators/convolution/dictionary.hpp"
#include "solvers/dictionary/alternation.hpp"

namespace phaseline {

Seeder::Seeder(const AtomLayout& layout, const Space& signal, Sparsity sparsity, Index capacity)
    : atoms_(layout.atoms),
      single_(layout.with_atoms(1), signal),
      share_(sparsity),
      capacity_(capacity) {
  share_.radius /= static_cast<double>(atoms_);
}

bool Seeder::was_used(Index position) const {
  const AtomLayout& layout = single_.layout();
  return std::ranges::any_of(used_, [&](Index other) {
    return std::abs(other / layout.columns - position / layout.columns) < layout.height &&
           std::abs(other % layout.columns - position % layout.columns) < layout.width;
  });
}

std::vector<double> Seeder::highest_window(const Target& target) {
  const AtomLayout& layout = single_.layout();
  const Space& signal = single_.signal();
  // Energies are compared in single precision, so that rounding seldom decides between equals.
  const auto level = [&](double energy) { return static_cast<float>(energy / target.energy); };
  float highest = 0;
  Index best = signal.size;
  single_.window_energies(target.window, [&](Range positions, const double* energies) {
    if (!(level(view(std::span(energies, positions.count)).maxCoeff()) > highest)) return;
    for (Index i = 0; i < positions.count; ++i) {
      if (level(energies[i]) > highest && layout.fits(positions.first + i) &&
          !was_used(positions.first + i)) {
        highest = level(energies[i]);
        best = positions.first + i;
      }
    }
  });
  const bool has_it = highest == signal.group.max(highest);
  best = static_cast<Index>(signal.group.min(static_cast<double>(has_it ? best : signal.size)));
  std::vector<double> window(layout.taps());
  if (best == signal.size) return window;
  used_.push_back(best);
  for (Index row = 0; row < layout.height && signal.local.contains(best); ++row)
    target.window.read({best + row * layout.columns, layout.width}, &window[row * layout.width]);
  signal.group.sum(window);
  return window;
}

Factorisation Seeder::grow(const Target& target) {
  std::vector<double> atom = highest_window(target);
  double lambda = normalise_atoms(atom, std::ssize(atom)).front();
  if (lambda == 0) atom.front() = 1;
  Factorisation state(single_, target, share_, std::move(atom), capacity_);
  if (lambda == 0) return state;
  constexpr int stages = 3;
  constexpr double ratio = 0.6;
  constexpr double tolerance = 1e-2;
  for (int stage = 0; stage < stages; ++stage) {
    state.set_lambda(std::max(share_.lambda, lambda *= ratio));
    state.renew();
    alternate(state, tolerance);
    apply_shifts(state, centring_shifts(state, 0.1 * tolerance), tolerance);
  }
  return state;
}

std::vector<double> Seeder::dictionary(const Target& target) {
  std::vector<double> atoms;
  std::optional<Vector> rest;
  for (Index k = 0; k < atoms_; ++k) {
    std::optional<Target> later;
    const Factorisation found = grow(rest ? later.emplace(single_.layout(), *rest) : target);
    std::ranges::copy(found.factors().atoms, std::back_inserter(atoms));
    if (k + 1 == atoms_) break;
    if (!rest) rest = target.y.clone();
    single_.synthesize(-1, found.factors(), rest->local());
  }
  return atoms;
}

std::vector<double> Seeder::replacement(const Factorisation& state, Index k) {
  const auto atom_in = [&](const Target& target) {
    const Factorisation found = grow(target);
    return std::vector(found.factors().atoms.begin(), found.factors().atoms.end());
  };
  if (atoms_ == 1) return atom_in(state.target());
  const Factors all = state.factors();
  std::vector others(all.atoms.begin(), all.atoms.end());
  std::fill_n(&others[k * single_.layout().taps()], single_.layout().taps(), 0);
  Vector rest = state.target().y.clone();
  state.convolution().synthesize(-1, {all.support, all.values, others}, rest.local());
  return atom_in({single_.layout(), rest});
}

}  // namespace phaseline
