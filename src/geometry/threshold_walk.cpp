// A dual certificate for k is a point of the polytope a_i'v = s_i (i <= k), |a_j'v| <= 1 - margin
// (j > k). The walk projects the origin onto it, pins one more coordinate, and goes on until the
// polytope is empty. The last point proves recovery at k*, and the ray proves failure at k* + 1.
#include "geometry/threshold_walk.hpp"

#include <cmath>

#include "core/stop.hpp"
#include "solvers/active_set/householder_qr.hpp"
#include "solvers/active_set/polytope_projection.hpp"

namespace phaseline {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;
using Outcome = PolytopeProjection::Outcome;

/// The question, with coordinates in the order in which they join the support.
struct Ordered {
  ConstMatrixView A;
  Eigen::ArrayX<Index> coordinate;
  VectorXd signs;
  bool one_sided;

  MatrixXd columns(Index first, Index count) const {
    return A(Eigen::indexing::all, coordinate.segment(first, count));
  }
};

/// Unchecked certificates, in the order of the support. Each is empty until found.
struct Findings {
  Index recovered = -1;
  /// The last is for k = recovered, and each earlier one for one less.
  MatrixXd duals = {};
  VectorXd descent = {};
};

/// How many leading columns of a factorised matrix are independent.
Index independent_columns(const HouseholderQr& qr) {
  const auto R = qr.top();
  Index count = 0;
  while (count < R.cols() &&
         std::abs(R(count, count)) > dependence_tolerance * R.col(count).head(count + 1).norm()) {
    ++count;
  }
  return count;
}

Outcome settle(PolytopeProjection& projection, Index dimension) {
  // The method cannot cycle in exact arithmetic; the cap is for when rounding makes it.
  Outcome outcome = Outcome::moved;
  for (Index left = 1000 + 200 * dimension; left > 0 && outcome == Outcome::moved; --left) {
    throw_if_stopped(Communicator::self());
    outcome = projection.step();
  }
  return outcome;
}

/// Walks up from k = start, or finds nothing if recovery already fails there. The first `start`
/// equalities are eliminated by one blocked QR, v = Q (particular, w), so that steps work on w.
Findings walk_from(const Ordered& problem, Index start) {
  const Index m = problem.A.rows();
  const Index N = problem.A.cols();
  const HouseholderQr qr(problem.columns(0, start));
  if (independent_columns(qr) < start) return {};
  const auto top = qr.top();
  const auto R = top.triangularView<Eigen::Upper>();
  const VectorXd particular =
      top.transpose().triangularView<Eigen::Lower>().solve(problem.signs.head(start));

  MatrixXd rest = problem.columns(start, N - start);
  VectorXd lengths = rest.colwise().norm();
  qr.apply_q_transposed(rest);
  const VectorXd offsets = rest.topRows(start).transpose() * particular;
  const MatrixXd normals = rest.bottomRows(m - start);
  rest = MatrixXd(rest.topRows(start));
  PolytopeProjection projection(
      ConstMatrixView(normals.data(), normals.rows(), normals.cols()),
      Slabs::around(offsets, 1 - tie_margin, problem.one_sided, std::move(lengths)));

  Findings findings;
  std::vector<VectorXd> points;
  Outcome outcome = settle(projection, m);
  for (Index k = start; outcome == Outcome::feasible; ++k) {
    findings.recovered = k;
    points.push_back(projection.point());
    if (k == N) break;
    outcome = projection.pin(k - start, problem.signs[k] - offsets[k - start]);
    if (outcome == Outcome::moved) outcome = settle(projection, m);
  }
  if (findings.recovered < 0) return {};
  constexpr Index most_duals = 4;
  findings.duals.resize(m, std::min(most_duals, std::ssize(points)));
  for (auto point = points.end() - findings.duals.cols(); auto dual : findings.duals.colwise())
    dual << particular, *point++;
  qr.apply_q(findings.duals);
  if (outcome == Outcome::infeasible) {
    findings.descent.resize(N);
    findings.descent << -R.solve(rest * projection.ray()), projection.ray();
  }
  return findings;
}

/// Factorises A_S afresh, to check its rank and to clear the walk's drift from A_S'v = s.
bool polish_dual(const Ordered& problem, Index k, VectorXd& v) {
  MatrixXd columns = problem.columns(0, k);
  const VectorXd misfit = problem.signs.head(k) - columns.transpose() * v;
  const HouseholderQr qr(std::move(columns));
  if (independent_columns(qr) < k) return false;
  VectorXd correction = VectorXd::Zero(v.size());
  correction.head(k) = qr.top().transpose().triangularView<Eigen::Lower>().solve(misfit);
  qr.apply_q(correction);
  v += correction;
  return true;
}

Findings walk(const Ordered& problem, double guess) {
  // The threshold's deviation is about 0.7 sqrt(k). A failed start costs about a second walk.
  double setback = 0.9 * std::sqrt(guess);
  const Index most = std::min(problem.A.rows(), problem.A.cols());
  Index start = problem.A.rows() >= problem.A.cols()
                    ? most
                    : std::clamp<Index>(std::llround(guess - setback), 0, most);
  for (;; setback *= 3) {
    Findings findings = walk_from(problem, start);
    if (findings.recovered >= 0 || start == 0) return findings;
    start = std::max<Index>(0, start - 1 - std::llround(setback));
  }
}

}  // namespace

Threshold walk_to_threshold(const RecoveryQuestion& question, double guess) {
  const Operator& A = question.A;
  const Index N = A.domain().size;
  Buffer scratch;
  Ordered problem{view(A.columns(scratch), A.range().reals()), Eigen::ArrayX<Index>(N), VectorXd(N),
                  question.coefficients == Coefficients::nonnegative};
  for (Index j = 0; j < N; ++j) {
    problem.coordinate[question.support.position[j]] = j;
    problem.signs[question.support.position[j]] = question.support.signs.local()[j];
  }

  const Findings findings = walk(problem, guess);
  const Index k = findings.recovered;
  Threshold threshold{.recovered = 0, .failed = N + 1};
  // On a badly conditioned matrix the last dual may not check, and an earlier one still bounds k*.
  for (Index back = 0; back < findings.duals.cols() && !threshold.dual; ++back) {
    VectorXd dual = findings.duals.col(findings.duals.cols() - 1 - back);
    if (!polish_dual(problem, k - back, dual)) continue;
    Vector v(A.range());
    view(v.local()) = dual;
    if (!proves_recovery(question, k - back, v)) continue;
    threshold.recovered = k - back;
    threshold.dual = std::move(v);
  }
  if (findings.descent.size() > 0) {
    Vector h(A.domain());
    view(h.local())(problem.coordinate) = findings.descent.normalized();
    if (proves_failure(question, k + 1, h)) {
      threshold.failed = k + 1;
      threshold.descent = std::move(h);
    }
  }
  return threshold;
}

}  // namespace phaseline
