#include "solvers/active_set/polytope_projection.hpp"

#include <algorithm>

#include "solvers/active_set/householder_qr.hpp"

namespace phaseline {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

}  // namespace

PolytopeProjection::PolytopeProjection(const ConstMatrixView& normals, Slabs slabs)
    : normals_(normals),
      pricer_(normals, std::move(slabs)),
      qr_(normals),
      w_(Eigen::VectorXd::Zero(normals.rows())),
      rates_(normals.rows()) {}

PolytopeProjection::Outcome PolytopeProjection::step() {
  const auto violation = pricer_.next(w_);
  return violation ? enforce(*violation, false) : Outcome::feasible;
}

PolytopeProjection::Outcome PolytopeProjection::pin(Index constraint, double value) {
  // Its multiplier can simply be forgotten: a force along a pinned normal moves nothing.
  const auto held = std::ranges::find(active_, constraint, &Active::constraint);
  if (held != active_.end()) release(held - active_.begin(), nullptr);
  const double excess = normals_.col(constraint).dot(w_) - value;
  return enforce({constraint, excess < 0 ? -1.0 : 1.0, std::abs(excess)}, true);
}

PolytopeProjection::Outcome PolytopeProjection::enforce(const Pricer::Violation& violation,
                                                        bool pinned) {
  auto [constraint, side, excess] = violation;
  force_ = side * normals_.col(constraint);
  qr_.split(force_, split_);
  for (double multiplier = 0;;) {
    const Block block = first_block();
    const double distance = qr_.distance(split_);
    const bool moves = is_independent(distance, pricer_.slabs().scale[constraint]);
    if (!moves && block.position < 0) break;

    const double needed = moves ? excess / (distance * distance) : infinity;
    const double force = std::min(needed, block.force);
    push(force, moves);
    multiplier += force;
    if (needed <= block.force) {
      qr_.append(split_);
      active_.push_back({constraint, side, multiplier, pinned});
      pricer_.set_active(constraint, true);
      return Outcome::moved;
    }
    if (moves) excess -= force * distance * distance;
    release(block.position, &split_);
  }

  ray_.setZero(normals_.cols());
  ray_[constraint] = side;
  for (Index i = 0; i < qr_.size(); ++i) {
    const Active& active = active_[i];
    ray_[active.constraint] = -active.side * (active.pinned ? rates_[i] : std::min(rates_[i], 0.0));
  }
  return Outcome::infeasible;
}

bool PolytopeProjection::is_independent(double distance, double length) const {
  if (distance > 1e-5 * length) return true;
  // Rounding in the active normals reaches the remainder in proportion to their coefficients.
  double reach = length;
  for (Index i = 0; i < qr_.size(); ++i)
    reach += std::abs(rates_[i]) * pricer_.slabs().scale[active_[i].constraint];
  return distance > std::max(dependence_tolerance * length, 1e-13 * reach);
}

void PolytopeProjection::pull(const Eigen::VectorXd& direction, double amount) {
  force_ = -direction;
  qr_.split(force_, split_);
  for (;;) {
    const Block block = first_block();
    push(std::min(amount, block.force), true);
    if (amount <= block.force) return;
    amount -= block.force;
    release(block.position, &split_);
  }
}

PolytopeProjection::Block PolytopeProjection::first_block() {
  qr_.solve(split_, rates_);
  Block block{.force = infinity};
  if (qr_.size() == 0) return block;
  const double rounding = 1e-14 * rates_.head(qr_.size()).lpNorm<Eigen::Infinity>();
  for (Index i = 0; i < qr_.size(); ++i) {
    const Active& active = active_[i];
    // The rare condition comes first, where it is well predicted.
    if (active.multiplier < block.force * rates_[i] && !active.pinned && rates_[i] > rounding) {
      block = {i, std::max(active.multiplier, 0.0) / rates_[i]};
    }
  }
  return block;
}

void PolytopeProjection::push(double force, bool moves) {
  if (moves) w_ -= force * split_.remainder;
  for (Index i = 0; i < qr_.size(); ++i) active_[i].multiplier -= force * rates_[i];
}

void PolytopeProjection::release(Index position, UpdatableQr::Split* carried) {
  pricer_.set_active(active_[position].constraint, false);
  active_.erase(active_.begin() + position);
  qr_.remove(position, carried);
}

Eigen::VectorXd PolytopeProjection::multipliers() const {
  Eigen::VectorXd all = Eigen::VectorXd::Zero(normals_.cols());
  for (const Active& active : active_)
    all[active.constraint] = active.side * std::max(active.multiplier, 0.0);
  return all;
}

PolytopeProjection::Fit PolytopeProjection::fit(const Eigen::VectorXd& b) {
  qr_.split(b, split_);
  qr_.solve(split_, rates_);
  Fit fit{Eigen::VectorXd::Zero(normals_.cols()), qr_.distance(split_), 0};
  const auto rates = rates_.head(qr_.size());
  for (Index i = 0; i < qr_.size(); ++i) {
    fit.coefficients[active_[i].constraint] = active_[i].side * rates[i];
  }
  if (const double total = rates.lpNorm<1>(); total > 0) {
    fit.opposed_share = -2 * rates.cwiseMin(0).sum() / total;
  }
  return fit;
}

}  // namespace phaseline
