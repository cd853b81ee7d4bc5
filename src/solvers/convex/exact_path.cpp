// The LASSO's residual over lambda is the point of the polytope |A'v| <= w nearest to y / lambda,
// and its solution is lambda times that projection's multipliers. BPDN is the LASSO at the lambda
// whose residual has the length epsilon, which has a closed form while the active set holds.
#include "solvers/active_set/polytope_projection.hpp"
#include "solvers/convex/methods.hpp"

namespace phaseline {
namespace {

class ExactPath : public Iteration {
 public:
  ExactPath(Program program, double tolerance)
      : program_(std::move(program)), tolerance_(tolerance), projection_(columns_, slabs()) {}

  Progress step() override {
    // A step is many pivots, so that the cap on iterations suits both methods that lead here.
    for (Index pivots = 0; pivots < 64; ++pivots) {
      const auto outcome = projection_.step();
      if (outcome == PolytopeProjection::Outcome::infeasible) return {best_, true};
      if (outcome == PolytopeProjection::Outcome::feasible) return next_stage();
    }
    return {best_};
  }

  Vector estimate() override { return x_.clone(); }

 private:
  Slabs slabs() const {
    Slabs slabs = Slabs::around(Eigen::VectorXd::Zero(columns_.cols()), 1,
                                program_.penalty.coefficients() == Coefficients::nonnegative,
                                columns_.colwise().norm());
    for (Index j = 0; j < columns_.cols(); ++j) {
      slabs.lower[j] *= program_.penalty.weight(j);
      slabs.upper[j] *= program_.penalty.weight(j);
    }
    return slabs;
  }

  /// The projection stays in the range of A, and no constraint acts on the rest of y / lambda.
  Eigen::VectorXd get_dual_point() const { return projection_.point() + pulled_ * outside_; }

  Progress next_stage() {
    if (pulled_ > 0) keep_if_better();
    const double first = program_.penalty.weight(0) / columns_.colwise().norm().maxCoeff();
    const double next = std::min(wanted_pull(), pulled_ > 0 ? 2 * pulled_ : first);
    if (best_ <= tolerance_ || std::abs(next - pulled_) <= 1e-15 * next || next > 1e15 * first)
      return {best_, true};
    projection_.pull(next > pulled_ ? direction_ : (-direction_).eval(), std::abs(next - pulled_));
    pulled_ = next;
    return {best_};
  }

  /// |y| / lambda
  double wanted_pull() {
    if (program_.form == Form::lasso) return program_.y_norm / program_.parameter;
    if (pulled_ == 0) return HUGE_VAL;
    const double allowed = program_.parameter / program_.y_norm;
    const double length = get_dual_point().norm();
    (length > allowed * pulled_ ? too_small_ : too_large_) = pulled_;
    const double left = std::hypot(projection_.fit(direction_).distance, outside_.norm());
    const double squared =
        (length * length - left * left * pulled_ * pulled_) / (allowed * allowed - left * left);
    const double guess = left < allowed && squared > 0 ? std::sqrt(squared) : HUGE_VAL;
    return guess > too_small_ && guess < too_large_ ? guess : (too_small_ + too_large_) / 2;
  }

  void keep_if_better() {
    const Operator& A = program_.data.A;
    const double lambda = program_.y_norm / pulled_;
    Vector x(A.domain());
    view(x.local()) = lambda * projection_.multipliers();
    Vector r(A.range());
    program_.residual(x, r);
    Vector v(A.range());
    view(v.local()) = lambda * get_dual_point();
    Vector correlations(A.domain());
    A.adjoint(v, correlations);
    const double gap =
        program_.gap(program_.penalty.value(x), r, v, program_.penalty.dual(correlations));
    if (gap > best_) return;
    best_ = gap;
    x_ = std::move(x);
  }

  Program program_;
  double tolerance_;
  ConstMatrixView columns_ = view(program_.data.A.plain_columns(), program_.data.A.range().size);
  PolytopeProjection projection_;
  Eigen::VectorXd direction_ = view(program_.data.y.local()).normalized();
  Eigen::VectorXd outside_ = projection_.get_part_outside_span(direction_);
  double pulled_ = 0;
  double too_small_ = 0;
  double too_large_ = HUGE_VAL;
  Vector x_{program_.data.A.domain()};
  double best_ = 1;
};

}  // namespace

std::unique_ptr<Iteration> start_exact_path(Program program, double tolerance) {
  return std::make_unique<ExactPath>(std::move(program), tolerance);
}

}  // namespace phaseline
