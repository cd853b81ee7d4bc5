#include "solvers/convex/gram_lasso.hpp"

#include <Eigen/Cholesky>

#include "solvers/l1/shrinkage.hpp"

namespace phaseline {
namespace {

/// Sweeps between two of Anderson's extrapolations (Bertrand and Massias, 2021).
constexpr Index memory = 5;

}  // namespace

void GramLasso::add(std::span<const Index> columns) {
  const Index old = std::ssize(columns_);
  const Index count = std::ssize(columns);
  columns_.insert(columns_.end(), columns.begin(), columns.end());
  lengths_ = screen_.lengths()(columns_);
  if (gram_.rows() < old + count) {
    const Index room = (3 * (old + count) / 2 + 7) / 8 * 8;
    Eigen::MatrixXf larger(room, room);
    larger.topLeftCorner(old, old) = gram_.topLeftCorner(old, old);
    gram_.swap(larger);
  }
  screen_.extend_cosines(columns_, old, gram_);
}

double GramLasso::sweep(State& state, const Eigen::VectorXd& gradient,
                        const Eigen::VectorXd& thresholds) {
  const Index size = state.x.size();
  double largest = 0;
  Index moves = 0;
  for (Index j = 0; j < size; ++j) {
    const double pulled = state.x[j] + (gradient[j] - state.lost[j]);
    const double next = nonnegative_ ? NonnegativeL1::shrink(pulled, thresholds[j])
                                     : SignedL1::shrink(pulled, thresholds[j]);
    const double move = next - state.x[j];
    if (move == 0) continue;
    state.x[j] = next;
    state.lost += static_cast<float>(move) * gram_.col(j).head(size);
    largest = std::max(largest, std::abs(move) / thresholds[j]);
    ++moves;
  }
  work_ += 200 + 3 * static_cast<double>(size) +
           static_cast<double>(moves) * (10 + 0.08 * static_cast<double>(size));
  return largest;
}

void GramLasso::solve(Eigen::VectorXd& x, const Eigen::VectorXd& gradient,
                      const Eigen::VectorXd& thresholds, double accuracy, double budget) {
  if (x.size() == 0) return;
  // In units of the thresholds, so that floats hold a problem of any scale.
  const double unit = thresholds[0] / lengths_[0];
  const Eigen::VectorXd start = x.cwiseProduct(lengths_) / unit;
  const Eigen::VectorXd slopes = gradient.cwiseQuotient(lengths_) / unit;
  const Eigen::VectorXd limits = thresholds.cwiseQuotient(lengths_) / unit;
  const auto objective = [&](const State& state) {
    return (state.x - start).dot(state.lost.cast<double>() / 2 - slopes) +
           limits.dot(state.x.cwiseAbs() - start.cwiseAbs());
  };
  State state{start, Eigen::VectorXf::Zero(x.size())};
  Eigen::MatrixXd points(x.size(), memory + 1);
  Eigen::MatrixXf losses(x.size(), memory + 1);
  for (Index count = 0; work_ < budget; ++count) {
    const double move = sweep(state, slopes, limits);
    if (count == 0) accuracy = std::max(accuracy, 1e-3 * move);
    if (!(move > accuracy)) break;
    const Index place = count % (memory + 1);
    points.col(place) = state.x;
    losses.col(place) = state.lost;
    if (place < memory) continue;

    const Eigen::MatrixXd steps = points.rightCols(memory) - points.leftCols(memory);
    const Eigen::Matrix<double, memory, memory> products = steps.transpose().lazyProduct(steps);
    Eigen::Vector<double, memory> mix =
        products.ldlt().solve(Eigen::Vector<double, memory>::Ones());
    mix /= mix.sum();
    // Relative to the latest, since a large mix would magnify the rounding of the rest.
    State mixed{state.x + (points.rightCols(memory).colwise() - state.x) * mix,
                state.lost + (losses.rightCols(memory).colwise() - state.lost) * mix.cast<float>()};
    const bool is_allowed = mix.lpNorm<1>() < 1e3 && (!nonnegative_ || mixed.x.minCoeff() >= 0);
    if (is_allowed && objective(mixed) < objective(state)) state = std::move(mixed);
  }
  x = unit * state.x.cwiseQuotient(lengths_);
}

}  // namespace phaseline
