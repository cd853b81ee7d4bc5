#include <lapacke.h>

#include "operators/whole_matrix.hpp"
#include "solvers/latent/latent_solver.hpp"

namespace phaseline {

// The posterior mean for a normal signal and normal noise, from the normal equations.

namespace {

class Wiener : public LatentSolver {
 public:
  explicit Wiener(const Settings& settings)
      : LatentSolver(settings, true), noise_(assumed_noise(settings, size().A.field)) {
    if (!has_affine_flow())
      throw SettingError("solver.model",
                         "wiener needs an affine flow: train one with network.name = affine");
    if (!noise_->is_quadratic())
      throw SettingError("solver.noise",
                         "wiener needs normal noise, such as that of an affine flow");
  }

  bool takes_moduli() const override { return false; }
  std::string objective() const override {
    return "the mean of x given y, for a normal x and " + noise_->description();
  }
  Demand demand() const override {
    return {.bytes = size().vectors(5 * size().N, 8 * size().N),
            .cost = 0.1 * size().N * size().N * (size().N + 3 * size().m)};
  }

  std::unique_ptr<Iteration> start(const Observation& observation) const override {
    const Eigen::VectorXd& mean = flow()->mean;
    const Index N = mean.size();
    const Operator& A = observation.A;
    if (factor_.size() == 0 || !(size().A.deterministic || settings().is_on("operator.fixed"))) {
      const std::vector<double> entries = whole_real_matrix(A);
      factorise(view(std::span(entries), A.range().reals()));
    }
    Vector x(A.domain());
    Vector image(A.range());
    view(x.local()) = mean;
    A.apply(x, image);
    Batch<double> slope = view(observation.y.local()) - view(image.local());
    noise_->score(slope);
    view(image.local()) = slope;
    A.adjoint(image, x);
    const auto side = static_cast<lapack_int>(N);
    LAPACKE_dpotrs_work(LAPACK_COL_MAJOR, 'L', side, 1, factor_.data(), side, x.local().data(),
                        side);
    view(x.local()) += mean;
    return answer_at_once(std::move(x));
  }

 private:
  void factorise(const ConstMatrixView& A) const {
    if (prior_.size() == 0) {
      const Batch<double> W = flow()->flow.whitening().cast<double>();
      prior_ = W.transpose() * W;
    }
    // The noise's gradient is affine in the residuals, with its precision as the slope.
    Batch<double> slopes = A;
    Batch<double> at_zero = Batch<double>::Zero(A.rows(), 1);
    noise_->score(slopes);
    noise_->score(at_zero);
    slopes.colwise() -= at_zero.col(0);
    factor_ = prior_ + A.transpose() * slopes;
    const auto side = static_cast<lapack_int>(factor_.rows());
    if (LAPACKE_dpotrf(LAPACK_COL_MAJOR, 'L', side, factor_.data(), side) != 0)
      throw Error("the posterior's precision is singular");
  }

  std::unique_ptr<Likelihood> noise_;
  mutable Batch<double> prior_;
  mutable Batch<double> factor_;
};

}  // namespace

Component<Solver> wiener_solver() {
  return LatentSolver::component(
      {"wiener",
       "The Wiener filter, for the mean and covariance of an affine flow and for normal noise.",
       assumed_noise_keys(true)},
      construct<Wiener>);
}

}  // namespace phaseline
