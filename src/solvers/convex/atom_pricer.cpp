#include "solvers/convex/atom_pricer.hpp"

#include "operators/matrix_scales.hpp"

namespace phaseline {

AtomPricer::AtomPricer(const Program& program, double column_energy) : program_(program) {
  const std::vector<double> norms = get_column_norms(program.data.A, column_energy);
  Vector spread(domain_);
  for (Index j = 0; j < std::ssize(norms); ++j)
    spread.local()[j * reals_per_entry(domain_.field)] = norms[j];
  group_norms_ = program.penalty.heights(spread);
  clear_exclusions();
}

void AtomPricer::price(const Eigen::VectorXd& residual) {
  const Range own = residual_.space().local_reals();
  view(residual_.local()) = residual.segment(own.first, own.count);
  residual_norm_ = residual.norm();
  program_.data.A.adjoint(residual_, correlations_);
  dual_magnitudes_ = program_.penalty.heights(correlations_);
}

double AtomPricer::get_excess(Index index, double lambda, double relative_error) const {
  if (is_excluded_[index]) return 0;
  return dual_magnitudes_[index] - lambda * program_.penalty.weight(index) -
         relative_error * group_norms_[index] * residual_norm_;
}

std::optional<PenaltyAtom> AtomPricer::find_violating_atom(double lambda) const {
  constexpr double relative_error = 1e-15;
  double own_score = 0;
  Index own_index = 0;
  for (Index index = 0; index < std::ssize(group_norms_); ++index) {
    const double excess = get_excess(index, lambda, relative_error);
    if (!(excess > own_score * group_norms_[index])) continue;
    own_score = excess / group_norms_[index];
    own_index = index;
  }
  const double score = domain_.group.max(own_score);
  if (score == 0) return std::nullopt;
  const bool has_best = own_score == score;
  const auto group = static_cast<Index>(
      domain_.group.min(has_best ? static_cast<double>(first_group_ + own_index) : HUGE_VAL));

  const Range own = domain_.local_reals();
  const Index first = std::clamp<Index>(group * reals_per_group_ - own.first, 0, own.count);
  const Index end = std::clamp<Index>((group + 1) * reals_per_group_ - own.first, 0, own.count);
  const Index index = group - first_group_;
  PenaltyAtom atom{.group = group,
                   .weight = domain_.group.max(end > first ? program_.penalty.weight(index) : 0),
                   .values = view(correlations_.local()).segment(first, end - first),
                   .offset = first};
  if (program_.penalty.coefficients() == Coefficients::nonnegative)
    atom.values = atom.values.cwiseMax(0);
  if (end > first) atom.values /= dual_magnitudes_[index];
  return atom;
}

double AtomPricer::measure_violation(double lambda) const {
  constexpr double relative_error = 1e-14;
  double largest = 0;
  for (Index index = 0; index < std::ssize(group_norms_); ++index) {
    const double excess = get_excess(index, lambda, relative_error);
    if (excess <= 0) continue;
    const double bound = lambda * program_.penalty.weight(index);
    largest =
        std::max(largest, excess / (bound > 0 ? bound : group_norms_[index] * residual_norm_));
  }
  return domain_.group.max(largest);
}

double AtomPricer::get_lambda_bound(double residual_norm) const {
  double largest = 0;
  for (Index index = 0; index < std::ssize(group_norms_); ++index) {
    if (const double weight = program_.penalty.weight(index); weight > 0)
      largest = std::max(largest, group_norms_[index] / weight);
  }
  largest = domain_.group.max(largest);
  return residual_norm * (largest > 0 ? largest : 1);
}

void AtomPricer::exclude(Index group) {
  if (const Index index = group - first_group_; index >= 0 && index < std::ssize(is_excluded_))
    is_excluded_[index] = true;
}

}  // namespace phaseline
