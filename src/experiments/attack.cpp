#include "experiments/attack.hpp"

namespace phaseline {
namespace {

/// Leaves zero as it is.
Vector with_length(double length, Vector v) {
  if (const double now = norm(v); now > 0) scale(length / now, v);
  return v;
}

Vector mixture(double a, const Vector& u, double b, const Vector& v) {
  Vector w(u.space());
  combine(a, u, b, v, w);
  return w;
}

Solution solve_once(const Solver& solver, const Observation& data, double tape_bytes,
                    bool& has_gradient) {
  VectorTape tape(data.y, tape_bytes);
  Solution solution = solve(solver, data.with(data.y, &tape.input()));
  has_gradient = std::exchange(solution.traced, std::nullopt).has_value();
  return solution;
}

}  // namespace

bool AscentLimit::allow_step(double value) {
  const Index steps = std::ssize(values_);
  values_.push_back(value);
  if (budget_) return steps < *budget_;
  if (steps < nominal_steps) return true;
  const bool is_improving = value > 1.01 * values_[steps / 2];
  is_undecided_ = is_improving && steps >= default_max_steps;
  return is_improving && !is_undecided_;
}

Attack::Attack(const Solver& solver, const Observation& observation, double tape_bytes)
    : solver_(solver),
      data_(observation),
      tape_bytes_(tape_bytes),
      clean_(solve_once(solver, observation, tape_bytes, has_gradient_)) {
  if (clean_.status == Status::undecided) undecided_message_ = clean_.message;
}

Attack::Probe Attack::probe(Vector r, bool traces) {
  ++solves_;
  Vector y(data_.y.space());
  data_.A.apply(r, y);
  axpy(1, data_.y, y);
  auto tape = traces ? std::make_unique<VectorTape>(y, tape_bytes_) : nullptr;
  Solution solution = solve(solver_, data_.with(y, traces ? &tape->input() : nullptr));
  if (solution.status == Status::undecided && !undecided_message_)
    undecided_message_ = "on perturbed data, " + solution.message;
  axpy(-1, clean_.estimate, solution.estimate);
  const double size = norm(solution.estimate);
  return {std::move(r), std::move(solution.estimate), std::isnan(size) ? HUGE_VAL : size,
          std::move(tape), solution.traced};
}

Vector Attack::gradient(Probe& probe) const {
  if (!probe.traced)
    throw Error("the solver gave a pullback for the clean data, but not for perturbed data");
  Vector slope(data_.A.domain());
  data_.A.adjoint(probe.tape->gradient(*probe.traced, probe.change), slope);
  probe.tape.reset();
  return slope;
}

Vector Attack::random_perturbation(double radius, const Stream& random) const {
  return with_length(radius, gaussian(data_.A.domain(), random));
}

// With a share of 1 this is power iteration, for a linear solver. More speeds that up, and less
// is for where the gradient holds only nearby.
Attack::Probe Attack::ascend_on_sphere(double radius, AscentLimit& limit, const Stream& random) {
  Probe best = probe(random_perturbation(radius, random), true);
  std::optional<Vector> uphill;
  double share = 1;
  while (std::isfinite(best.size) && limit.allow_step(best.size)) {
    if (!uphill) uphill = with_length(radius, gradient(best));
    if (!std::isnormal(norm(*uphill))) break;
    Probe next = probe(with_length(radius, mixture(1 - share, best.r, share, *uphill)), true);
    const bool gained = next.size > best.size;
    share = gained ? std::min(1.5 * share, 1.8) : share / 3;
    if (share < 1e-4) break;
    if (!gained) continue;
    best = std::move(next);
    uphill.reset();
  }
  best.tape.reset();
  return best;
}

Attack::Probe Attack::ascend_with_momentum(Vector start, double radius, Momentum rule,
                                           AscentLimit& limit) {
  Vector r = std::move(start);
  Vector velocity(r.space());
  while (norm(r) < radius && limit.allow_step(norm(r))) {
    Probe here = probe(r.clone(), true);
    if (!std::isfinite(here.size)) break;
    combine(rule.momentum, velocity, rule.rate, gradient(here), velocity);
    axpy(-rule.rate * rule.penalty, r, velocity);
    axpy(1, velocity, r);
  }
  const double length = std::min(norm(r), radius);
  return probe(with_length(length, std::move(r)));
}

// Each round takes d as linear on the plane of r and another direction, and tries the best r there.
// The directions are by turns random, and the change itself, which suits a nearly symmetric map.
Attack::Probe Attack::search_without_gradient(double radius, Index steps, const Stream& random) {
  const auto measured_part = [&](const Vector& v) {
    Vector y(data_.y.space());
    Vector part(v.space());
    data_.A.apply(v, y);
    data_.A.adjoint(y, part);
    return with_length(radius, std::move(part));
  };
  Probe best = probe(measured_part(random_perturbation(radius, random)));
  for (Index round = 0; 2 * round < steps && std::isfinite(best.size); ++round) {
    Vector across = round % 2 == 0 ? measured_part(best.change)
                                   : measured_part(random_perturbation(radius, random.fork(round)));
    axpy(-dot(across, best.r) / (radius * radius), best.r, across);
    if (!(norm(across) > 1e-6 * radius)) continue;
    Probe other = probe(with_length(radius, std::move(across)));
    const double angle = std::atan2(2 * dot(best.change, other.change),
                                    best.size * best.size - other.size * other.size) /
                         2;
    if (std::isfinite(other.size)) {
      Probe mixed = probe(mixture(std::cos(angle), best.r, std::sin(angle), other.r));
      if (mixed.size > other.size) other = std::move(mixed);
    }
    if (other.size > best.size) best = std::move(other);
  }
  return best;
}

}  // namespace phaseline
