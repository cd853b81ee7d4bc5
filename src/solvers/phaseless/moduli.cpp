#include "solvers/phaseless/moduli.hpp"

#include <numeric>

namespace phaseline {

Moduli::Moduli(const Observation& observation, double column_energy)
    : data_(observation),
      column_energy_(column_energy),
      energy_(dot(data_.y, data_.y) / column_energy),
      columns_(data_.A.columns(scratch_)) {}

Eigen::ArrayXd Moduli::column(Index j) const {
  const Space& range = A().range();
  const std::span reals = columns_.subspan(j * range.reals(), range.reals());
  if (range.field == Field::real) return view(reals).array().square();
  return view(reals, 2).colwise().squaredNorm().transpose();
}

Vector Moduli::scores() const {
  const std::vector<double> all = data_.y.space().group.all_gather(data_.y.local());
  const Eigen::ArrayXd weights =
      view(std::span(all)).array().square() *
      (static_cast<double>(all.size()) / (column_energy_ * column_energy_ * energy_ + 1e-300));
  Vector scores(A().domain().over(Field::real));
  for (Index j = 0; j < A().domain().local.count; ++j)
    scores.local()[j] = (column(j) * weights).sum();
  const auto own = view(scores.local()).array();
  const double largest = norm_max(scores);
  if (scores.space().group.max((own < (1 - 1e-9) * largest).any() ? 1 : 0) > 0) return scores;
  // Entries of one modulus, as in coded diffraction, tell nothing. Take what the scores of a normal
  // matrix would be, for the start that uses all entries.
  Support every(A().domain().local.count);
  std::iota(every.begin(), every.end(), 0);
  view(scores.local()) = 1 + 2 * of(spectral_start(every, b().square())).square() / energy_;
  return scores;
}

Eigen::ArrayXd Moduli::row_energies(const Support& support) const {
  Eigen::ArrayXd energies = Eigen::ArrayXd::Zero(A().range().size);
  for (const Index j : support) energies += column(j);
  A().range().group.sum(flat(energies));
  return energies.segment(A().range().local.first, A().range().local.count);
}

Vector Moduli::spectral_start(const Support& support, const Eigen::ArrayXd& weights) const {
  ScaledColumns restricted(A());
  std::ranges::fill(restricted.factors().local(), 1);
  keep_only(support, restricted.factors());
  Vector x = gaussian(A().domain(), data_.random);
  Vector u(A().range());
  constexpr int power_steps = 100;
  for (int step = 0; step < power_steps; ++step) {
    restricted.apply(x, u);
    weigh(weights, u);
    restricted.adjoint(u, x);
    if (const double length = norm(x); length > 0) scale(std::sqrt(energy_) / length, x);
  }
  return x;
}

Eigen::ArrayXd Moduli::of(const Vector& u) {
  return view(u.local(), reals_per_entry(u.space().field)).colwise().norm().transpose();
}

void Moduli::weigh(const Eigen::ArrayXd& factors, Vector& u) {
  const Index shift = u.space().field == Field::complex ? 1 : 0;
  for (Index i = 0; i < std::ssize(u.local()); ++i) u.local()[i] *= factors[i >> shift];
}

PhaselessSolver::PhaselessSolver(const Settings& settings) : Solver(settings) {
  const std::string& name = settings.text("solver.name");
  if (settings.text("link.name") != "magnitude")
    throw SettingError("solver.name", "{} needs link.name = magnitude", name);
  if (size().A.limited)
    throw SettingError("operator.name", "{} needs the operator's columns", name);
}

Demand PhaselessSolver::demand() const {
  return {.bytes = size().vectors(20, 8 + (size().A.stores_columns ? size().N / 4 : size().N)),
          .cost = (300 + (size().A.stores_columns ? 0 : 2 * size().m)) * size().A.product_cost};
}

}  // namespace phaseline
