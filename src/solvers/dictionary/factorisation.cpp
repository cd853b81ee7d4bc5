#include "solvers/dictionary/factorisation.hpp"

#include "operators/convolution/dictionary.hpp"
#include "solvers/convex/l1_norm.hpp"
#include "solvers/dictionary/atom_update.hpp"
#include "solvers/dictionary/pricing.hpp"
#include "solvers/dictionary/quadratic.hpp"

namespace phaseline {

Factorisation::Factorisation(Convolution& convolution, const Target& target, Sparsity sparsity,
                             std::vector<double> atoms, Index capacity)
    : convolution_(&convolution),
      target_(&target),
      sparsity_(sparsity),
      capacity_(capacity),
      atoms_(std::move(atoms)),
      threshold_(sparsity.lambda) {
  set_support({}, {});
}

void Factorisation::set_support(std::vector<Place> places, std::vector<double> values) {
  support_ =
      std::make_shared<PlaceSet>(convolution_->layout(), convolution_->signal(), std::move(places));
  values_ = std::move(values);
}

double Factorisation::scale() const {
  // An objective that falls to zero, as it can without noise, is no measure.
  constexpr double least_share = 1e-3;
  return std::min(gain_, std::max(target_->energy / 2 - gain_, least_share * gain_));
}

double Factorisation::relative(double change) const {
  if (std::isnan(change)) return change;
  return change <= 0 ? 0 : change / std::max(scale(), change);
}

void Factorisation::renew() {
  const Index own_active = std::ssize(values_) - std::ranges::count(values_, 0.0);
  const auto active =
      static_cast<Index>(convolution_->signal().group.sum(static_cast<double>(own_active)));
  // So many places that some tens of products on them cost as much as this pass.
  const ConvolutionCosts& costs = convolution_->costs();
  constexpr double fetch_cost = 20;  // of a place that lies apart from the others
  const auto cheap = static_cast<Index>(costs.scan_cost() / 20 /
                                        (fetch_cost + 2 * costs.cost(Evaluation::sparse, 1)));
  const Index wanted = std::min(std::max({Index{64}, cheap, active}), capacity_ - active);
  // Places a little below the threshold often pass it later, and would cost another pass.
  constexpr double margin = 0.85;
  const Prices prices =
      price(*convolution_, target_->window, factors(), sparsity_, margin * threshold_, wanted);
  gap_ = relative(sparsity_.gap(prices.balance));
  is_cut_ = prices.is_cut;

  std::vector<Place> places;
  std::vector<double> values;
  places.reserve(own_active + prices.candidates.size());
  values.reserve(places.capacity());
  auto candidate = prices.candidates.begin();
  const std::span old = support_->own();
  for (std::size_t i = 0; i < old.size(); ++i) {
    if (values_[i] == 0) continue;
    for (; candidate != prices.candidates.end() && *candidate < old[i]; ++candidate)
      places.push_back(*candidate);
    values.resize(places.size());
    places.push_back(old[i]);
    values.push_back(values_[i]);
  }
  places.insert(places.end(), candidate, prices.candidates.end());
  values.resize(places.size());
  set_support(std::move(places), std::move(values));
}

bool Factorisation::has_gap_within(double tolerance, const Vector& b, const Vector& x,
                                   const Vector& Gx) {
  const std::span values = x.local();
  const double* data = b.local().data();
  const double* fitted = Gx.local().data();
  const double sign = sparsity_.nonnegative ? 0 : -1;
  double l1_norm = 0;
  double alignment = 0;
  double explained = 0;
  double reach = 0;
#pragma omp simd reduction(+ : l1_norm, alignment, explained) reduction(max : reach)
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double correlation = data[i] - fitted[i];
    const double height = correlation > 0 ? correlation : sign * correlation;
    l1_norm += std::abs(values[i]);
    alignment += values[i] * correlation;
    explained += values[i] * (data[i] + correlation);
    reach = height > reach ? height : reach;
  }
  std::array sums{l1_norm, alignment, explained};
  x.space().group.sum(sums);
  gain_ = sums[2] / 2 - sparsity_.lambda * sums[0];
  threshold_ = std::max(sparsity_.lambda, sums[0] > 0 ? sums[1] / sums[0] : 0);
  const Balance balance{sums[0], sums[1], x.space().group.max(reach),
                        std::max(target_->energy - sums[2], 0.0)};
  return !(relative(sparsity_.gap(balance)) > tolerance);
}

void Factorisation::code(double tolerance, Index most_steps) {
  const Space& space = support_->space();
  Vector b(space);
  convolution_->correlate(target_->window, *support_, atoms_, b.local());
  Vector activations(space);
  std::ranges::copy(values_, activations.local().begin());
  const L1Norm l1(space, sparsity_.nonnegative ? Coefficients::nonnegative : Coefficients::real, 1,
                  {});
  minimise({b,
            [&](const Vector& x, Vector& Gx) {
              convolution_->gram({*support_, x.local(), atoms_}, Gx.local());
            },
            [&](double step, Vector& x) {
              if (sparsity_.lambda > 0) l1.shrink(step * sparsity_.lambda, x);
              if (std::isfinite(sparsity_.radius)) l1.project(sparsity_.radius, x);
            },
            [&](const Vector& x, const Vector& Gx) { return has_gap_within(tolerance, b, x, Gx); }},
           most_steps, curvature_, activations);
  std::ranges::copy(activations.local(), values_.begin());
}

void Factorisation::fit_atoms(double tolerance, double momentum) {
  const Index taps = convolution_->layout().taps();
  std::vector<double> solved =
      best_atoms(*convolution_, target_->window, factors(), tolerance * scale());
  // A short atom does the same with a unit length and smaller activations.
  const std::vector<double> lengths = normalise_atoms(solved, taps);
  for (std::size_t i = 0; i < values_.size(); ++i)
    values_[i] *= std::min(lengths[support_->own()[i].atom], 1.0);
  for (Index k = 0; k < std::ssize(lengths); ++k) {
    if (lengths[k] == 0) std::copy_n(&atoms_[k * taps], taps, &solved[k * taps]);
  }
  atoms_ = solved;
  if (momentum > 0 && !solved_atoms_.empty()) {
    for (std::size_t i = 0; i < atoms_.size(); ++i)
      atoms_[i] += momentum * (solved[i] - solved_atoms_[i]);
    normalise_atoms(atoms_, taps);
  }
  solved_atoms_ = std::move(solved);
}

void Factorisation::shift(const std::vector<Shift>& shifts) {
  const AtomLayout& layout = convolution_->layout();
  const Entries seen = support_->spread(values_);
  std::vector<std::pair<Place, double>> moved;
  moved.reserve(seen.size());
  for (Index i = 0; i < seen.size(); ++i) {
    const auto [position, k] = seen.places[i];
    const Index column = position % layout.columns + shifts[k].columns;
    const Index target = position + shifts[k].rows * layout.columns + shifts[k].columns;
    if (column >= 0 && column < layout.columns && convolution_->signal().local.contains(target) &&
        layout.fits(target)) {
      moved.emplace_back(Place::at(target, k), seen.values[i]);
    }
  }
  if (layout.atoms > 1) std::ranges::sort(moved);
  std::vector<Place> places(moved.size());
  std::vector<double> values(moved.size());
  for (std::size_t i = 0; i < moved.size(); ++i) std::tie(places[i], values[i]) = moved[i];
  set_support(std::move(places), std::move(values));

  std::vector<double> atoms(atoms_.size());
  for (Index k = 0; k < layout.atoms; ++k) {
    const std::span atom = std::span(atoms).subspan(k * layout.taps(), layout.taps());
    for (Index tap = 0; tap < layout.taps(); ++tap) {
      const Index row = tap / layout.width + shifts[k].rows;
      const Index column = tap % layout.width + shifts[k].columns;
      if (Range{0, layout.height}.contains(row) && Range{0, layout.width}.contains(column))
        atom[tap] = atoms_[k * layout.taps() + row * layout.width + column];
    }
    if (normalise_atoms(atom, layout.taps()).front() == 0) atom.front() = 1;
  }
  atoms_ = std::move(atoms);
  solved_atoms_.clear();
}

void Factorisation::replace_atom(Index k, std::span<const double> atom) {
  std::ranges::copy(atom, &atoms_[k * atom.size()]);
  solved_atoms_.clear();
  for (std::size_t i = 0; i < values_.size(); ++i) {
    if (support_->own()[i].atom == k) values_[i] = 0;
  }
}

std::vector<double> Factorisation::usage() const {
  std::vector<double> squares(convolution_->layout().atoms);
  for (std::size_t i = 0; i < values_.size(); ++i)
    squares[support_->own()[i].atom] += values_[i] * values_[i];
  convolution_->signal().group.sum(squares);
  return squares;
}

}  // namespace phaseline
