// The descent either drives the excess to zero, which gives a dual certificate, or settles on a
// null vector h. That bounds the margin that any certificate can have by slope(h) / |h_off|_1:
// a bound of zero or less is a failure, and a small one calls for a smaller margin.
//
// Under x >= 0, suppose that A'v0 is the vector of ones. Then every feasible point has the same l1
// norm, every failure is a tie, and the margin says nothing about the threshold. The question is
// homogeneous: is there a u whose A'u is 0 on the support and negative off it? If so, v0 + t u is
// a certificate for any t > 0. The descent then works on u, and the margin only sets its scale.
#include "geometry/prober.hpp"

#include "operators/column_subset.hpp"

namespace phaseline {

Prober::Prober(const RecoveryQuestion& question, const OperatorTraits& traits)
    : question_(question),
      column_energy_(traits.column_energy),
      gain_(std::sqrt(
          traits.column_energy * static_cast<double>(question.A.domain().reals()) /
          static_cast<double>(std::min(question.A.range().reals(), question.A.domain().reals())))),
      rows_(GramSolver::of_rows(question.A, traits.orthonormal_rows)),
      ones_preimage_(find_ones_preimage()),
      descent_(question, ones_preimage_.has_value()) {}

std::optional<Vector> Prober::find_ones_preimage() const {
  if (question_.coefficients != Coefficients::nonnegative) return std::nullopt;
  const Operator& A = question_.A;
  const double ones_norm = std::sqrt(A.domain().size);
  Vector residual(A.domain());
  std::ranges::fill(residual.local(), 1);
  Vector preimage(A.range());
  Vector right_side(A.range());
  Vector correction(A.range());
  // Least squares by iterative refinement, which ends as soon as the residual stops shrinking.
  for (double before = ones_norm; before > 1e-4 * tie_margin * ones_norm;) {
    A.apply(residual, right_side);
    set_zero(correction);
    rows_.solve(right_side, correction, 1e-3);
    axpy(1, correction, preimage);
    A.adjoint(preimage, residual);
    for (double& entry : residual.local()) entry = 1 - entry;
    const double after = norm(residual);
    if (!(after < before / 2)) {
      if (after < 1e-2 * tie_margin * ones_norm) break;
      return std::nullopt;
    }
    before = after;
  }
  return preimage;
}

double Prober::leak() const { return descent_.leak_norm() / (gain_ * descent_.blend_norm()); }

void Prober::begin(Index k, double margin) {
  const Index before = question_.A.calls();
  descent_.aim_at({k, margin});
  tilt_below_ = HUGE_VAL;
  close_enough_ = 0.5;
  spent_ = question_.A.calls() - before;
  next_try_ = 0;
}

std::optional<bool> Prober::advance(Index most_products, Threshold& threshold) {
  if (spent_ > most_products) return false;
  const Operator& A = question_.A;
  const Index before = A.calls();
  Finding finding = Finding::none;
  undo_runaway_tilt();
  if (descent_.largest_excess() <= close_enough_ * descent_.target().margin) {
    finding = try_recovery(threshold);
    close_enough_ /= 2;
  } else if (ones_preimage_) {
    finding = try_tie(threshold);
  } else if (spent_ >= next_try_ &&
             (0.4 * std::sqrt(A.domain().size) * leak() < descent_.blend_norm() ||
              leak() < 1e-3 * tie_margin)) {
    // Projecting out the leak spreads over all entries, and adds about that much to the slope.
    finding = try_failure(threshold);
    const Index taken = A.calls() - before;
    next_try_ = spent_ + taken + std::max(4 * taken, spent_ / 16);
  }
  if (finding == Finding::verdict) return true;
  descent_.step();
  spent_ += A.calls() - before;
  return finding == Finding::dead_end ? std::optional(false) : std::nullopt;
}

void Prober::keep_in(State& state) {
  state.keep(descent_, tilt_below_, close_enough_, spent_, next_try_);
  state.keep_optional(before_tilt_, question_.A.range());
}

// If the signal is recovered after all, the tilted distance has no minimum.
void Prober::undo_runaway_tilt() {
  const DualDescent::Target target = descent_.target();
  if (target.tilt == 0 || norm(descent_.v()) <= 100 * (norm(*before_tilt_) + 1 / gain_)) return;
  descent_.aim_at({target.k, target.margin}, &*before_tilt_);
}

Prober::Finding Prober::try_recovery(Threshold& threshold) {
  const Operator& A = question_.A;
  const Index k = descent_.target().k;
  const ColumnSubset support(A, question_.support.position, k);
  const GramSolver gram = GramSolver::of_columns(support);

  // The least change of v that meets the signs. Each entry must come within the check's tolerance,
  // and the residual is nearly always spread evenly over them.
  Vector misfit(support.domain());
  Vector weights(support.domain());
  Vector v(A.range());
  support.restrict(descent_.excess().local(), misfit.local());
  const double factor = ones_preimage_ ? 1e-4 / descent_.target().margin : 1;
  const auto is_dual_within = [&](double residual) {
    gram.solve(misfit, weights, 0, residual / factor);
    support.apply(weights, v);
    aypx(-1, descent_.v(), v);
    if (ones_preimage_) aypx(factor, *ones_preimage_, v);
    return proves_recovery(question_, k, v);
  };
  const bool is_dual =
      is_dual_within(tie_margin / 60 * std::sqrt(k)) || is_dual_within(tie_margin / 20);

  if (!is_injective(gram, weights)) {
    Vector& h = descent_.scratch();
    set_zero(h);
    support.extend(weights.local(), h.local());
    if (measure_descent(question_, k, h).slope > 0) scale(-1, h);
    return accept_failure(h, threshold) ? Finding::verdict : Finding::dead_end;
  }
  if (!is_dual) return descent_.largest_excess() < 1e-15 ? Finding::dead_end : Finding::none;
  threshold.recovered = k;
  threshold.dual = std::move(v);
  return Finding::verdict;
}

// Conjugate gradients on G u = 0 take a random u to its part in G's null space. If there is one,
// the chance that this part is shorter than `vanished` is less than `vanished`.
bool Prober::is_injective(const GramSolver& gram, Vector& witness) const {
  const Index k = descent_.target().k;
  Stream(k).normal(witness.space().local_reals().first, witness.local());
  const Vector zero(witness.space());
  const double vanished = std::clamp(2.5e-8 * std::sqrt(k), 1e-7, 1e-5);
  for (const double residual : {0.2 * vanished, 1e-3 * vanished, 1e-6 * vanished}) {
    gram.solve(zero, witness, 0, residual * column_energy_);
    if (norm(witness) <= vanished) return true;
  }
  return false;
}

Prober::Finding Prober::try_failure(Threshold& threshold) {
  DualDescent::Target target = descent_.target();
  // Where the excess is a null vector as it stands, its exact zeros matter.
  const bool settled = leak() < 1e-2 * tie_margin;
  Vector& h = descent_.scratch();
  if (settled) {
    copy(descent_.blend(), h);
  } else {
    Vector multiplier(question_.A.range());
    rows_.solve(descent_.leak(), multiplier, 0, 1e-2 * tie_margin * gain_ * descent_.blend_norm());
    question_.A.adjoint(multiplier, h);
    aypx(-1, descent_.blend(), h);
  }
  const Descent found = measure_descent(question_, target.k, h);
  if (found.negative == 0 && found.slope <= 2 * tie_margin * found.total &&
      accept_failure(h, threshold)) {
    return Finding::verdict;
  }

  // A margin far below 1/k would lose a tie's null vector in rounding, so go there only once
  // the descent has settled and shown that there is no tie.
  const double least = settled ? 0 : std::min(target.margin, 1e-2 / static_cast<double>(target.k));
  const double room = found.slope / found.off_support;
  if (target.tilt > 0) {
    if (found.negative == 0) target.tilt = settled ? 0 : target.tilt / 4;
  } else if (found.negative > 0 &&
             found.slope - 2 * found.negative <= 2 * tie_margin * found.total) {
    // Only the zeros that the projection turned negative stand in the way, so lift them. The
    // excess is about as large as the relative distance to the threshold, which bounds the lift.
    if (leak() < tilt_below_ && found.negative < 0.02 * found.off_support) {
      const double typical = descent_.blend_norm() / std::sqrt(h.space().size);
      target.tilt = typical * std::max(typical, 5 * target.margin) / 4;
      before_tilt_ = descent_.v().clone();
      tilt_below_ = leak() / 4;
    }
  } else if (room < target.margin) {
    target.margin = std::max(least, room / 2);
  } else if (settled) {
    return Finding::dead_end;
  }
  if (target.margin < tie_margin) return Finding::dead_end;
  if (target.margin != descent_.target().margin || target.tilt != descent_.target().tilt)
    descent_.aim_at(target);
  return Finding::none;
}

// Without a tilt, the blend is nonnegative off the support and has no slope, so it is a certificate
// once its leak has converged. A tilt often gives one in half the steps, but only if some null
// vector is positive everywhere off the support. So each probe tries one, for a limited time.
Prober::Finding Prober::try_tie(Threshold& threshold) {
  DualDescent::Target target = descent_.target();
  const auto N = static_cast<double>(question_.A.domain().size);
  const double typical = descent_.blend_norm() / std::sqrt(N);
  if (target.tilt == 0) {
    if (leak() < 0.1 * tie_margin && accept_failure(descent_.blend(), threshold))
      return Finding::verdict;
    if (leak() < 1e-3 * tie_margin) return Finding::dead_end;
    if (next_try_ > 0 || !rows_.is_identity() || leak() > 0.04 * target.margin)
      return Finding::none;
    before_tilt_ = descent_.v().clone();
    next_try_ = 2 * spent_ + 1;  // when the tilt ends
    descent_.aim_at({target.k, target.margin, 0.15 * typical * target.margin});
  } else if (spent_ > next_try_) {
    descent_.aim_at({target.k, target.margin}, &*before_tilt_);
  } else if (4 * leak() * typical < target.tilt && spent_ % 32 < 2) {
    Vector& h = descent_.scratch();
    question_.A.adjoint(descent_.leak(), h);
    aypx(-1, descent_.blend(), h);
    if (accept_failure(h, threshold)) return Finding::verdict;
  }
  return Finding::none;
}

bool Prober::accept_failure(const Vector& h, Threshold& threshold) const {
  const Index k = descent_.target().k;
  if (!proves_failure(question_, k, h)) return false;
  threshold.failed = k;
  threshold.descent.reset();
  threshold.descent = h.clone();
  scale(1 / norm(h), *threshold.descent);
  return true;
}

}  // namespace phaseline
