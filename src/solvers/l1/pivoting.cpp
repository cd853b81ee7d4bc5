// The dual of basis pursuit maximises y'v over the polytope |A'v| <= 1. The point of the polytope
// nearest to t y attains that maximum for every large t (Mangasarian and Meyer, 1979), and its
// active constraints are then the support of x. So raise t in stages, and project after each.
// Unlike a homotopy, this needs no general position: ties and repeated columns do no harm.
#include "solvers/l1/pivoting.hpp"

#include <limits>

#include "operators/equilibration.hpp"
#include "solvers/active_set/polytope_projection.hpp"

namespace phaseline {
namespace {

class Pivoting : public Iteration {
 public:
  Pivoting(const Observation& observation, Coefficients coefficients, double tolerance)
      : A_(observation.A),
        y_(observation.y),
        nonnegative_(coefficients == Coefficients::nonnegative),
        tolerance_(tolerance),
        y_norm_(norm(y_)),
        columns_(view(A_.columns(scratch_), A_.range().reals())),
        projection_(columns_, bounds(columns_, nonnegative_)),
        direction_(view(y_.local()) / (y_norm_ > 0 ? y_norm_ : 1)),
        first_pull_(1 / columns_.colwise().norm().maxCoeff()) {}

  Progress step() override {
    if (y_norm_ == 0) return {0};
    const auto outcome = projection_.step();
    if (outcome == PolytopeProjection::Outcome::moved)
      return {.residual = residual_, .is_improving = true};
    // The origin is feasible, so only rounding can say otherwise.
    if (outcome == PolytopeProjection::Outcome::infeasible) return {residual_, true};

    const PolytopeProjection::Fit fit = projection_.fit(direction_);
    // Rounding can spoil the last stages of a badly conditioned problem, so keep the best.
    if (const double residual = std::max(fit.distance, fit.opposed_share); residual <= residual_) {
      residual_ = residual;
      primal_ = y_norm_ * fit.coefficients;
      dual_ = projection_.point();
    }
    if (residual_ <= tolerance_ || pulled_ > first_pull_ * widest_range)
      return {checked_residual(), true};
    const double pull = pulled_ > 0 ? (growth - 1) * pulled_ : first_pull_;
    projection_.pull(direction_, pull);
    pulled_ += pull;
    return {residual_};
  }

  Vector estimate() override {
    Vector x(A_.domain());
    auto entries = view(x.local());
    entries = primal_;
    if (nonnegative_) entries = entries.cwiseMax(0);
    return x;
  }

 private:
  static constexpr double growth = 2;
  static constexpr double widest_range = 1e15;

  static Slabs bounds(const ConstMatrixView& columns, bool nonnegative) {
    return Slabs::around(Eigen::VectorXd::Zero(columns.cols()), 1, nonnegative,
                         columns.colwise().norm());
  }

  /// From fresh products, so that no drift in the factorisation can pass for convergence.
  double checked_residual() {
    const Vector x = estimate();
    const double misfit = Observation{A_, y_}.misfit(x);
    Vector v(A_.range());
    view(v.local()) = dual_;
    Vector correlations(A_.domain());
    A_.adjoint(v, correlations);
    const double reach =
        nonnegative_ ? view(correlations.local()).maxCoeff() : norm_max(correlations);
    const double primal = norm_1(x);
    const double gap = primal > 0 ? 1 - dot(y_, v) / std::max(reach, 1.0) / primal : 0;
    return std::max({misfit, gap, std::numeric_limits<double>::epsilon()});
  }

  const Operator& A_;
  const Vector& y_;
  bool nonnegative_;
  double tolerance_;
  double y_norm_;
  Buffer scratch_;
  ConstMatrixView columns_;
  PolytopeProjection projection_;
  Eigen::VectorXd direction_;
  double first_pull_;
  double pulled_ = 0;
  double residual_ = 1;
  Eigen::VectorXd primal_ = Eigen::VectorXd::Zero(columns_.cols());
  Eigen::VectorXd dual_ = Eigen::VectorXd::Zero(columns_.rows());
};

}  // namespace

std::unique_ptr<Iteration> start_pivoting(const Observation& observation, Coefficients coefficients,
                                          double tolerance) {
  return std::make_unique<Pivoting>(observation, coefficients, tolerance);
}

Demand pivoting_demand(const ProblemSize& size) {
  const double m = size.m * static_cast<double>(reals_per_entry(size.A.field));
  const double entries = m * size.N;
  const double rank = std::min(m, size.N);
  // The columns unless A stores them with even rows, a working copy, a single-precision one, Q and
  // R.
  const double copies = size.A.stores_columns && !may_be_ill_conditioned(size.A) ? 1.5 : 2.5;
  return {.bytes = sizeof(double) * (copies * entries + 2 * m * rank) + size.vectors(16, 16),
          .cost = 0.15 * rank * m * (size.N + rank) + 10 * entries +
                  (size.A.stores_columns ? 0 : m * size.A.product_cost)};
}

bool chooses_pivoting(const Settings& settings, const std::string& key, const std::string& own_name,
                      const ProblemSize& size, double alternative) {
  const bool possible = size.field == Field::real && size.ranks == 1 && !size.A.limited;
  if (settings.text(key) == own_name && !possible) {
    throw SettingError(key,
                       "this needs a real signal, the operator's columns and one rank a trial");
  }
  if (settings.text(key) != "auto") return settings.text(key) == own_name;
  // It takes no products, so it would slip past a budget of them.
  if (settings.has("solver.max_calls")) return false;
  // It is exact, which is worth a few times the time, and on a small problem any multiple.
  constexpr double worth = 3;
  constexpr double negligible = 2e7;
  return possible && pivoting_demand(size).cost <= std::max(worth * alternative, negligible);
}

}  // namespace phaseline
