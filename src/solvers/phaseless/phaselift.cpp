#include <lapacke.h>
#include <Eigen/Cholesky>

#include "operators/whole_matrix.hpp"
#include "solvers/phaseless/moduli.hpp"

namespace phaseline {

// Li and Voroninski (2013): min lambda tr X + |X|_1 over X >= 0 with a_i'X a_i = y_i^2. ADMM keeps
// one copy of X for the cone and one for the l1 norm, and projects their mean onto the equations.

namespace {

/// Turns a symmetric matrix into its eigenvectors, and returns the eigenvalues, rising.
Eigen::VectorXd diagonalise(Eigen::MatrixXd& matrix) {
  const auto side = static_cast<lapack_int>(matrix.rows());
  Eigen::VectorXd values(side);
  if (LAPACKE_dsyevd(LAPACK_COL_MAJOR, 'V', 'L', side, matrix.data(), side, values.data()) != 0)
    throw Error("the eigenvalues of the lifted matrix did not converge");
  return values;
}

class LiftedAdmm : public Iteration {
 public:
  LiftedAdmm(const Observation& observation, double lambda, double column_energy)
      : space_(observation.A.domain()),
        parts_(reals_per_entry(observation.A.range().field)),
        lambda_(lambda),
        length_(norm(observation.y) / std::sqrt(column_energy)),
        weight_(10 * (lambda + 1)) {
    const std::vector<double> entries = whole_real_matrix(observation.A);
    rows_ = view(std::span(entries), observation.A.range().reals()) / std::sqrt(column_energy);
    const std::vector<double> y = space_.group.all_gather(observation.y.local());
    targets_ = view(std::span(y)).normalized().cwiseAbs2();
    Eigen::MatrixXd gram =
        sum_parts(sum_parts((rows_ * rows_.transpose()).cwiseAbs2()).transpose());
    gram.diagonal().array() += 1e-13 * gram.trace();  // there can be more equations than unknowns
    gram_.compute(gram);
  }

  Progress step() override {
    if (length_ == 0) return {0};
    Eigen::MatrixXd vectors = X_ + cone_dual_;
    const Eigen::VectorXd values = (diagonalise(vectors).array() - lambda_ / weight_).max(0);
    const Index rank = (values.array() > 0).count();
    const Eigen::MatrixXd cone = vectors.rightCols(rank) * values.tail(rank).asDiagonal() *
                                 vectors.rightCols(rank).transpose();
    const Eigen::MatrixXd sparse =
        X_ + sparse_dual_ - (X_ + sparse_dual_).cwiseMax(-1 / weight_).cwiseMin(1 / weight_);
    constexpr double relaxation = 1.7;
    cone_dual_ -= relaxation * cone + (1 - relaxation) * X_;
    sparse_dual_ -= relaxation * sparse + (1 - relaxation) * X_;
    const Eigen::MatrixXd previous =
        std::exchange(X_, onto_equations(-(cone_dual_ + sparse_dual_) / 2));
    cone_dual_ += X_;
    sparse_dual_ += X_;
    const double primal = std::hypot((X_ - cone).norm(), (X_ - sparse).norm());
    const double moved = (X_ - previous).norm();
    ++steps_;
    if (steps_ % 50 == 0 && steps_ <= 1000) rebalance(primal, moved);
    return {std::max({primal, moved, 1e-16})};
  }

  Vector estimate() override {
    Eigen::MatrixXd vectors = X_;
    const double top = diagonalise(vectors).maxCoeff();
    Vector x(space_);
    view(x.local()) = length_ * std::sqrt(std::max(top, 0.0)) *
                      vectors.col(space_.size - 1).segment(space_.local.first, space_.local.count);
    return x;
  }

  void amend(Solution& solution) override {
    Vector lifted(Space::even(space_.group, X_.size()));
    view(lifted.local()) =
        length_ * length_ *
        X_.reshaped().segment(lifted.space().local.first, lifted.space().local.count);
    solution.parts.emplace("lifted", std::move(lifted));
  }

  Index patience() const override { return 2000; }

 private:
  /// Adds up the two real rows of each complex one.
  Eigen::MatrixXd sum_parts(const Eigen::MatrixXd& matrix) const {
    return matrix.reshaped(parts_, matrix.size() / parts_)
        .colwise()
        .sum()
        .reshaped(matrix.rows() / parts_, matrix.cols());
  }

  Eigen::MatrixXd onto_equations(const Eigen::MatrixXd& matrix) const {
    const Eigen::VectorXd multipliers =
        gram_.solve(sum_parts((rows_ * matrix).cwiseProduct(rows_).rowwise().sum()) - targets_);
    const Eigen::VectorXd for_rows = multipliers.transpose().replicate(parts_, 1).reshaped();
    return matrix - rows_.transpose() * (for_rows.asDiagonal() * rows_);
  }

  void rebalance(double primal, double moved) {
    const double factor = std::clamp(std::sqrt(primal / (3 * moved + 1e-300)), 0.5, 2.0);
    weight_ *= factor;
    cone_dual_ /= factor;
    sparse_dual_ /= factor;
  }

  Space space_;
  Index parts_;
  double lambda_;
  /// The estimate of |x|, which X is measured in.
  double length_;
  double weight_;
  Eigen::MatrixXd rows_;
  Eigen::VectorXd targets_;
  Eigen::LLT<Eigen::MatrixXd> gram_;
  Eigen::MatrixXd X_ = Eigen::MatrixXd::Zero(space_.size, space_.size);
  Eigen::MatrixXd cone_dual_ = X_;
  Eigen::MatrixXd sparse_dual_ = X_;
  Index steps_ = 0;
};

class SparsePhaseLift : public PhaselessSolver {
 public:
  explicit SparsePhaseLift(const Settings& settings)
      : PhaselessSolver(settings), lambda_(settings.real("solver.lambda")) {
    if (size().N > 256 || size().m > 4096)
      throw SettingError(size().N > 256 ? "problem.N" : "problem.m",
                         "sparse_phaselift takes N up to 256 and m up to 4096");
    if (size().field == Field::complex)
      throw SettingError("signal.complex", "sparse_phaselift is for real signals");
  }

  std::string objective() const override {
    return fmt::format("min {} tr X + |X|_1 subject to a_i'X a_i = y_i^2 and X >= 0", lambda_);
  }
  Demand demand() const override {
    const auto [N, m] = std::pair(size().N, size().m);
    return {.bytes_each = 100 * (N * N + m * m),
            .cost = 1000 * (2 * N * N * N + m * N * N + m * m)};
  }
  std::unique_ptr<Iteration> start(const Observation& observation) const override {
    return std::make_unique<LiftedAdmm>(observation, lambda_, size().A.column_energy);
  }

 private:
  double lambda_;
};

}  // namespace

Component<Solver> phaselift_solver() {
  return {
      {"sparse_phaselift",
       "The semidefinite relaxation of sparse phase retrieval, for real signals with N up to 256.",
       StoppingRule::add_keys(
           {Key::real("lambda", "k + 1.5", {0, 1e100}, "The weight of the trace.")}, "1e-7", "5000",
           "the disagreement of the copies of X, and its step")},
      construct<SparsePhaseLift>};
}

}  // namespace phaseline
