#include "solvers/active_set/pricer.hpp"

#include <algorithm>
#include <numeric>

namespace phaseline {
namespace {

/// The shortlist's length, per dimension.
constexpr double shortlist_share = 0.05;
/// The shortlist is spent once its worst violation falls to this share of the first.
constexpr double spent_share = 0.3;

}  // namespace

Pricer::Pricer(const ConstMatrixView& normals, Slabs slabs)
    : normals_(normals),
      slabs_(std::move(slabs)),
      rounded_(normals.cast<float>()),
      constraint_in_(normals.cols()),
      column_of_(normals.cols()),
      inactive_(normals.cols()),
      products_(normals.cols()) {
  std::iota(constraint_in_.begin(), constraint_in_.end(), 0);
  column_of_ = constraint_in_;
}

void Pricer::set_active(Index constraint, bool active) {
  const int column = column_of_[constraint];
  const auto edge = static_cast<int>(active ? --inactive_ : inactive_++);
  const int other = constraint_in_[edge];
  if (active) {
    rounded_.col(column) = rounded_.col(edge);
  } else {
    rounded_.col(edge) = normals_.col(constraint).cast<float>();
  }
  std::swap(constraint_in_[column], constraint_in_[edge]);
  std::swap(column_of_[constraint], column_of_[other]);
}

double Pricer::distance(const Violation& violation) const {
  return violation.excess / slabs_.scale[violation.constraint];
}

void Pricer::price_all(const Eigen::VectorXd& w) {
  rounded_point_ = w.cast<float>();
  products_.head(inactive_).noalias() = rounded_.leftCols(inactive_).transpose() * rounded_point_;
  // The classical bound on a dot product's error, per unit of scale.
  const double rounding = 0x1p-24 * static_cast<double>(w.size() + 4) * w.norm();
  candidates_.resize(inactive_ + 1);
  std::size_t found = 0;
  for (Index column = 0; column < inactive_; ++column) {
    const int j = constraint_in_[column];
    const double product = products_[column];
    const double excess = std::max(product - slabs_.upper[j], slabs_.lower[j] - product);
    const double distance = excess / slabs_.scale[j];
    candidates_[found] = {static_cast<float>(distance), j};
    found += distance > -rounding ? 1 : 0;
  }
  candidates_.resize(found);
  shortlist_ = std::min(std::ssize(candidates_),
                        4 + static_cast<Index>(shortlist_share * static_cast<double>(w.size())));
  std::ranges::nth_element(candidates_, candidates_.begin() + shortlist_, std::greater(),
                           &Candidate::distance);
}

std::optional<Pricer::Violation> Pricer::worst_of(Index count, const Eigen::VectorXd& w) const {
  const double rounding = 1e-14 * w.norm();
  std::optional<Violation> worst;
  for (const auto [estimate, j] : std::span(candidates_).first(count)) {
    if (column_of_[j] >= inactive_) continue;
    const double product = normals_.col(j).dot(w);
    const double above = product - slabs_.upper[j];
    const double below = slabs_.lower[j] - product;
    const Violation violation{j, above > below ? 1.0 : -1.0, std::max(above, below)};
    if (violation.excess > 1e-12 + rounding * slabs_.scale[j] &&
        (!worst || distance(violation) > distance(*worst))) {
      worst = violation;
    }
  }
  return worst;
}

std::optional<Pricer::Violation> Pricer::next(const Eigen::VectorXd& w) {
  std::optional<Violation> worst = worst_of(shortlist_, w);
  if (worst && distance(*worst) >= spent_share * worst_when_priced_) return worst;
  price_all(w);
  worst = worst_of(shortlist_, w);
  if (!worst) worst = worst_of(std::ssize(candidates_), w);
  if (worst) worst_when_priced_ = distance(*worst);
  return worst;
}

}  // namespace phaseline
