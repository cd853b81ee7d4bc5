// Solves the LASSO on a working set of columns, adds those that violate their conditions most, and
// repeats. Lambda comes down in stages, which keeps the set near the final support. For BPDN it is
// steered by secants: while the support holds, |r|^2 is linear in lambda^2.
#include <utility>

#include "operators/column_screen.hpp"
#include "solvers/convex/gram_lasso.hpp"
#include "solvers/convex/methods.hpp"

namespace phaseline {
namespace {

/// How far lambda can fall in one stage.
constexpr double steepest = 0.2;

class WorkingSet : public Iteration {
 public:
  WorkingSet(Program program, double tolerance, double budget)
      : program_(std::move(program)), tolerance_(tolerance), budget_(budget) {
    measure();
  }

  Progress step() override {
    if (exact_) return exact_->step();
    if (gap_ <= tolerance_) return {gap_};
    constexpr Index most_steps = 100;
    if (lasso_.work() >= budget_ || ++steps_ > most_steps || reach_ == 0) {
      exact_ = start_exact_path(program_, tolerance_);
      return {gap_};
    }
    const double earlier = std::exchange(lambda_, next_lambda());
    // At the lambda that x is for, since at a lower one most columns would seem to violate.
    const bool grew = add_violators(std::isinf(earlier) ? lambda_ : std::max(lambda_, earlier));
    const double distance = std::max(std::abs(earlier / lambda_ - 1), reach_ / lambda_ - 1);
    // Accuracy is wasted while the set or lambda still changes much.
    accuracy_ = std::max(std::min(distance, 1.0) * (grew || distance > 0.1 ? 0.02 : 1e-3),
                         0.03 * tolerance_);
    Eigen::VectorXd thresholds(x_.size());
    for (Index i = 0; i < x_.size(); ++i) thresholds[i] = lambda_ * weight(lasso_.columns()[i]);
    lasso_.solve(x_, view(std::span(correlations_))(lasso_.columns()), thresholds, accuracy_,
                 budget_);
    measure();
    return {gap_};
  }

  Vector estimate() override {
    Vector x = full_x();
    if (!exact_) return x;
    Vector other = exact_->estimate();
    return norm(other) > 0 ? std::move(other) : std::move(x);
  }

 private:
  double weight(Index j) const { return program_.penalty.weight(j); }
  double height(double correlation) const {
    return nonnegative_ ? correlation : std::abs(correlation);
  }

  Vector full_x() const {
    Vector x(program_.data.A.domain());
    for (Index i = 0; i < x_.size(); ++i) x.local()[lasso_.columns()[i]] = x_[i];
    return x;
  }

  /// The residual, the gradient on the set, the dual norm of all of A'r, and the gap.
  void measure() {
    const Vector x = full_x();
    program_.data.A.multiply(x.local(), r_.local());
    program_.data.A.count_calls(2);
    aypx(-1, program_.data.y, r_);
    screen_.pass(r_.local());
    view(std::span(correlations_)) = screen_.estimates();
    // Early stages need no more than the screen's digits, and its bound keeps their gap true.
    const bool is_rough = accuracy_ > 1e-3;
    const auto bound = [&](Index j, double side) {
      return (height(correlations_[j]) + side * screen_.margin(j)) / weight(j);
    };
    reach_ = 0;
    for (Index j = 0; j < std::ssize(is_member_); ++j)
      reach_ = std::max(reach_, bound(j, is_rough ? 0 : -1));
    double upper = 0;
    std::vector<Index> needed;
    for (Index j = 0; j < std::ssize(is_member_); ++j) {
      upper = std::max(upper, bound(j, 1));
      if (!is_rough && (is_member_[j] || bound(j, 1) >= std::min(reach_, lambda_)))
        needed.push_back(j);
    }
    screen_.correlate(needed, r_.local(), correlations_);
    for (const Index j : needed) reach_ = std::max(reach_, height(correlations_[j]) / weight(j));
    gap_ = program_.gap(program_.penalty.value(x), r_, r_, is_rough ? upper : reach_);
  }

  double next_lambda() {
    if (program_.form == Form::lasso)
      return std::max(program_.parameter, std::min(lambda_, steepest * reach_));
    if (std::isinf(lambda_))
      return std::max(steepest, program_.parameter / program_.y_norm) * reach_;
    if (reach_ > 3 * lambda_) return lambda_;  // the misfit says little while columns are missing
    const Sample now{lambda_ * lambda_, dot(r_, r_)};
    const double run = now.lambda_squared - earlier_.lambda_squared;
    if (std::abs(run) > 10 * accuracy_ * now.lambda_squared)
      slope_ = (now.misfit_squared - earlier_.misfit_squared) / run;
    earlier_ = now;
    // The steepest is that of a residual in proportion to lambda.
    const double most = now.misfit_squared / now.lambda_squared;
    const double slope = slope_ > 0 ? std::clamp(slope_, 0.02 * most, most) : most;
    const double squared =
        now.lambda_squared + (program_.parameter * program_.parameter - now.misfit_squared) / slope;
    return std::clamp(std::sqrt(std::max(squared, 0.0)), steepest * lambda_, lambda_ / steepest);
  }

  /// Returns whether a column outside clearly violated its condition.
  bool add_violators(double lambda) {
    std::vector<std::pair<double, Index>> outside;
    bool violated = false;
    for (Index j = 0; j < std::ssize(is_member_); ++j) {
      const double excess = height(correlations_[j]) - lambda * weight(j);
      if (excess <= 0 || is_member_[j]) continue;
      outside.emplace_back(-excess / screen_.lengths()[j], j);
      violated = violated || excess > 0.01 * lambda * weight(j);
    }
    const Index support = (x_.array() != 0).count();
    const Index count = std::min(std::ssize(outside),
                                 std::max({Index{10}, support / 3, screen_.columns().rows() / 16}));
    std::ranges::partial_sort(outside, outside.begin() + count);
    std::vector<Index> added;
    for (const auto& [excess, j] : std::span(outside).first(count))
      is_member_[added.emplace_back(j)] = true;
    x_.conservativeResizeLike(Eigen::VectorXd::Zero(x_.size() + count));
    lasso_.add(added);
    return violated;
  }

  struct Sample {
    double lambda_squared = 0;
    double misfit_squared = 0;
  };

  Program program_;
  double tolerance_;
  double budget_;
  bool nonnegative_ = program_.penalty.coefficients() == Coefficients::nonnegative;
  ColumnScreen screen_{program_.data.A};
  GramLasso lasso_{screen_, nonnegative_};
  std::vector<bool> is_member_ = std::vector<bool>(screen_.columns().cols());
  /// On the set, in its order.
  Eigen::VectorXd x_;
  /// A'r: exact where that matters, and elsewhere the screen's estimate.
  std::vector<double> correlations_ = std::vector<double>(is_member_.size());
  Vector r_{program_.data.A.range()};
  double reach_ = 0;
  double gap_ = 1;
  double lambda_ = HUGE_VAL;
  double accuracy_ = 0;
  Sample earlier_;
  double slope_ = 0;
  Index steps_ = 0;
  std::unique_ptr<Iteration> exact_;
};

}  // namespace

std::unique_ptr<Iteration> start_working_set(Program program, double tolerance, double budget) {
  return std::make_unique<WorkingSet>(std::move(program), tolerance, budget);
}

}  // namespace phaseline
