#include "solvers/convex/atom_set.hpp"

namespace phaseline {

AtomSet::AtomSet(Index row_count, Index capacity) : capacity_(capacity), qr_(row_count, capacity) {}

Eigen::VectorXd AtomSet::solve(const UpdatableQr::Split& split) const {
  Eigen::VectorXd solution(size());
  qr_.solve(split, solution);
  return solution;
}

Eigen::VectorXd AtomSet::fit(const Eigen::VectorXd& vector) const {
  UpdatableQr::Split split;
  qr_.split(vector, split);
  return solve(split);
}

Eigen::VectorXd AtomSet::get_weights() const {
  Eigen::VectorXd weights(size());
  for (Index i = 0; i < size(); ++i) weights[i] = atoms_[i].weight;
  return weights;
}

double AtomSet::sum_magnitudes(const Eigen::VectorXd& coefficients) const {
  double sum = 0;
  for (Index i = 0; i < size(); ++i) sum += std::abs(coefficients[i]) * atoms_[i].column_norm;
  return sum;
}

LambdaSegment AtomSet::compute_segment() const {
  UpdatableQr::Split data;
  qr_.split(residual_, data);
  const UpdatableQr::Split dual = qr_.solve_least_norm(get_weights());
  return {.intercept = get_coefficients() + solve(data),
          .slope = solve(dual),
          .least_residual = data.remainder,
          .dual_direction = qr_.combine(dual)};
}

bool AtomSet::add(PenaltyAtom atom, const Eigen::VectorXd& column) {
  atom.column_norm = column.norm();
  UpdatableQr::Split split;
  qr_.split(column, split);
  const Eigen::VectorXd combination = solve(split);
  std::optional<double> coefficient = 0;
  if (qr_.distance(split) <= 1e-14 * (atom.column_norm + sum_magnitudes(combination))) {
    coefficient = exchange(atom, combination, split);
  }
  if (!coefficient || is_full()) return false;
  qr_.append(split);
  atoms_.push_back(std::move(atom));
  coefficients_.push_back(*coefficient);
  return true;
}

std::optional<double> AtomSet::exchange(const PenaltyAtom& atom, const Eigen::VectorXd& combination,
                                        UpdatableQr::Split& split) {
  Index leaving = -1;
  double step = HUGE_VAL;
  double saving = -atom.weight;
  double saving_error = 0;
  for (Index i = 0; i < size(); ++i) {
    // A term at the level of rounding error must not become the pivot.
    if (std::abs(combination[i]) * atoms_[i].column_norm < 1e-11 * atom.column_norm) continue;
    saving += atoms_[i].weight * combination[i];
    saving_error += 1e-14 * atoms_[i].weight * std::abs(combination[i]);
    if (combination[i] <= 0 || coefficients_[i] >= step * combination[i]) continue;
    step = coefficients_[i] / combination[i];
    leaving = i;
  }
  if (leaving < 0 || saving <= saving_error) return std::nullopt;
  for (Index i = 0; i < size(); ++i)
    coefficients_[i] = std::max(0.0, coefficients_[i] - step * combination[i]);
  remove(leaving, &split);
  return step;
}

bool AtomSet::move_toward(const LambdaSegment& segment, double lambda) {
  const Eigen::VectorXd target = segment.get_coefficients(lambda);
  Index leaving = -1;
  double step = 1;
  for (Index i = 0; i < size(); ++i) {
    if (target[i] >= 0) continue;
    const double blocking_step = coefficients_[i] / (coefficients_[i] - target[i]);
    if (blocking_step > step) continue;
    step = blocking_step;
    leaving = i;
  }
  for (Index i = 0; i < size(); ++i)
    coefficients_[i] = std::max(0.0, (1 - step) * coefficients_[i] + step * target[i]);
  residual_ = (1 - step) * residual_ + step * segment.get_residual(lambda);
  if (leaving >= 0) remove(leaving, nullptr);
  return leaving >= 0;
}

void AtomSet::remove(Index index, UpdatableQr::Split* carried) {
  atoms_.erase(atoms_.begin() + index);
  coefficients_.erase(coefficients_.begin() + index);
  qr_.remove(index, carried);
}

}  // namespace phaseline
