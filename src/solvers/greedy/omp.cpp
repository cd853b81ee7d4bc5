// Orthogonal matching pursuit (Pati, Rezaiifar and Krishnaprasad, 1993), with a QR factorisation
// that grows by Gram-Schmidt. A complex entry adds two real columns. Where products are cheaper
// than a pass over Q, that is not stored, and is applied as the chosen columns times R^-1.
#include "core/dense.hpp"
#include "solvers/greedy/correlations.hpp"
#include "solvers/greedy/greedy_solver.hpp"
#include "solvers/greedy/support_fit.hpp"

namespace phaseline {
namespace {

class OmpIteration : public Iteration {
 public:
  OmpIteration(const Observation& observation, double column_energy, Index k, bool stores_q)
      : data_(observation),
        picks_left_(k),
        correlations_(observation.A, column_energy, true),
        stores_q_(stores_q),
        q_(r_.local().size(), stores_q ? k * width_ : 0),
        triangle_(k * width_, k * width_),
        along_(k * width_) {}

  Progress step() override {
    if (y_norm_ == 0 || picks_left_ == 0) return {0};
    correlations_.begin(r_, {});
    correlations_.add_largest(1);
    const Support best = largest_entries(correlations_.values(), 1);
    const Index before = std::ssize(reals_);
    for (Index part = 0; part < width_; ++part)
      append(best.empty() ? -1 : best.front() * width_ + part);
    // With no new direction, the fit is the best that any columns give.
    if (--picks_left_ == 0 || std::ssize(reals_) == before) return {0};
    return {norm(r_) / y_norm_};
  }

  Vector estimate() override {
    Vector x(data_.A.domain());
    write_combination(along_.head(std::ssize(reals_)), x);
    return x;
  }

 private:
  /// Sets the chosen entries of x so that A x = Q shares.
  void write_combination(const Eigen::VectorXd& shares, Vector& x) const {
    const Index size = shares.size();
    const Eigen::VectorXd values =
        triangle_.topLeftCorner(size, size).triangularView<Eigen::Upper>().solve(shares);
    for (Index i = 0; i < size; ++i) {
      if (reals_[i] >= 0) x.local()[reals_[i]] = values[i];
    }
  }

  /// Takes from the new column its part along Q, and returns the shares of that.
  Eigen::VectorXd orthogonalise() {
    const Index size = std::ssize(reals_);
    Eigen::VectorXd shares(size);
    if (stores_q_) {
      shares.noalias() = q_.leftCols(size).transpose() * view(column_.local());
      column_.space().group.sum(flat(shares));
      view(column_.local()).noalias() -= q_.leftCols(size) * shares;
      return shares;
    }
    data_.A.adjoint(column_, unit_);
    for (Index i = 0; i < size; ++i) shares[i] = reals_[i] >= 0 ? unit_.local()[reals_[i]] : 0;
    column_.space().group.sum(flat(shares));
    triangle_.topLeftCorner(size, size)
        .transpose()
        .triangularView<Eigen::Lower>()
        .solveInPlace(shares);
    set_zero(unit_);
    write_combination(shares, unit_);
    Vector part(column_.space());
    data_.A.apply(unit_, part);
    set_zero(unit_);
    axpy(-1, part, column_);
    return shares;
  }

  /// `real` is the place of the new unknown among this rank's reals, or -1 if another has it.
  void append(Index real) {
    if (real >= 0) unit_.local()[real] = 1;
    data_.A.apply(unit_, column_);
    if (real >= 0) unit_.local()[real] = 0;

    const Index size = std::ssize(reals_);
    auto above = triangle_.col(size).head(size);
    above.setZero();
    const double length = norm(column_);
    double left = length;
    // A second pass restores orthogonality when the first has cancelled much.
    for (int pass = 0; pass < 2 && size > 0 && (pass == 0 || left < 0.5 * length); ++pass) {
      above += orthogonalise();
      left = norm(column_);
    }
    if (!(left > 1e-12 * length)) return;
    scale(1 / left, column_);
    if (stores_q_) q_.col(size) = view(column_.local());
    triangle_(size, size) = left;
    along_[size] = dot(column_, r_);
    axpy(-along_[size], column_, r_);
    reals_.push_back(real);
  }

  Observation data_;
  Index picks_left_;
  Index width_ = reals_per_entry(data_.A.domain().field);
  double y_norm_ = norm(data_.y);
  Correlations correlations_;
  Vector r_ = data_.y.clone();
  Vector unit_{data_.A.domain()};
  Vector column_{data_.A.range()};
  bool stores_q_;
  Eigen::MatrixXd q_;
  Eigen::MatrixXd triangle_;
  Eigen::VectorXd along_;  // Q'y
  std::vector<Index> reals_;
};

class Omp : public GreedySolver {
 public:
  using GreedySolver::GreedySolver;

  Demand demand() const override {
    const auto picks = static_cast<double>(most_picks());
    const double reals = picks * static_cast<double>(reals_per_entry(size().field));
    Demand demand = demand_of(picks, size().has_plain_columns() ? 0 : picks);
    const double q_bytes = stores_q() ? size().vectors(0, reals) : 0;
    demand.bytes += q_bytes;
    demand.bytes_each = sizeof(double) * reals * reals;
    demand.cost +=
        reals * (stores_q() ? 0.03 * q_bytes : 2 * size().A.product_cost + 0.1 * reals * reals);
    return demand;
  }

  std::unique_ptr<Iteration> start(const Observation& observation) const override {
    return start_scaled(observation, [this](const Observation& data) {
      return std::make_unique<OmpIteration>(data, size().A.column_energy, most_picks(), stores_q());
    });
  }

 private:
  /// Going through R squares the columns' condition, which only orthonormal rows keep in check.
  bool stores_q() const {
    return !size().A.orthonormal_rows ||
           size().A.product_cost > 0.1 * size().m * static_cast<double>(most_picks());
  }

  Index most_picks() const {
    const double rows = size().m * static_cast<double>(reals_per_entry(size().A.field));
    return std::min(k(), static_cast<Index>(std::min(rows, size().N)));
  }
};

}  // namespace

Component<Solver> omp_solver() {
  return {{"omp", "Orthogonal matching pursuit: picks k columns, one at a time.",
           GreedySolver::keys({}, "1e9")},
          construct<Omp>};
}

}  // namespace phaseline
