// Restricted isometry constants are hard to compute, and any sample of directions finds less than
// the worst. So these are lower estimates, and say so in their names.
#include <lapacke.h>

#include "core/dense.hpp"
#include "core/stop.hpp"
#include "experiments/geometry/estimator.hpp"
#include "problems/operator_source.hpp"

namespace phaseline {
namespace {

class Isometry : public Experiment {
 public:
  explicit Isometry(const Settings& settings)
      : operators_(settings.with("ranks_per_trial", Index{1})),
        points_(settings),
        samples_(settings.integer("geometry.samples")),
        over_supports_(settings.text("geometry.over") == "supports"),
        m_(settings.real("problem.m")) {
    points_.require_drawable();
    if (operators_.traits().adapts)
      throw SettingError("operator.name", "isometry needs a matrix that is drawn whole");
    if (const Index listed = points_.set().listed; listed > 0)
      samples_ = std::min(samples_, over_supports_ ? listed : listed / 2);
    if (samples_ == 0) throw SettingError("geometry.over", "differences need at least two signals");
  }

  std::vector<Quantity> quantities() const override {
    using enum Quantity::Type;
    return {{"isometry_lower", real}, {"least_gain", real}, {"largest_gain", real}};
  }

  std::vector<std::string> headline() const override {
    return {"isometry_lower_median", "least_gain_median", "largest_gain_median"};
  }

  Demand demand() const override {
    const OperatorTraits A = operators_.traits();
    const double k = over_supports_ ? points_.set().hull.k * points_.set().hull.reals : 1;
    const double column = A.stores_columns ? points_.bytes(1) / 4 + m_ : A.product_cost;
    return {.bytes_each = A.bytes + A.bytes_each + points_.sampling_bytes() + points_.bytes(4) +
                          sizeof(double) * k * (2 * m_ + k),
            .cost = A.draw_cost +
                    static_cast<double>(samples_) * k * (column + k * (0.1 * m_ + 50 + k))};
  }

  Record trial(const Communicator& group, const TrialKey& key, ArraySink* /*sink*/) override {
    const Operator& A = operators_.draw(Communicator::self(), key);
    const Stream random = key.stream().fork("points");
    double least = HUGE_VAL;
    double largest = 0;
    for (Index first = 0; first < samples_; first += group.size()) {
      throw_if_stopped(group);
      const Index own = first + group.rank();
      if (own >= samples_) continue;
      const Eigen::VectorXd gains = over_supports_
                                        ? on_support(A, points_.draw(random, {own, 1}))
                                        : on_difference(A, points_.draw(random, {2 * own, 2}));
      if (gains.size() == 0) continue;
      least = std::min(least, std::max(gains.minCoeff(), 0.0));
      largest = std::max(largest, gains.maxCoeff());
    }
    const double unit = operators_.traits().column_energy;
    least = group.min(least) / unit;
    largest = group.max(largest) / unit;
    if (least > largest)
      return {
          .status = Status::undecided, .values = {}, .message = "every sampled direction is zero"};
    return {Status::ok, {std::max(largest - 1, 1 - least), least, largest}};
  }

  Row summarize(const Trials& trials) const override {
    Row row;
    for (std::size_t column = 0; const Quantity& quantity : quantities()) {
      add_estimate(row, quantity.name + "_median",
                   median_of_known(trials.decided(column++), trials.finished()));
    }
    return row;
  }

  Theory theory() const override { return {.columns = {{"samples", samples_}}}; }

 private:
  /// The eigenvalues of A_S'A_S, for S the support of x.
  static Eigen::VectorXd on_support(const Operator& A, const std::vector<double>& x) {
    const Index m = A.range().reals();
    const Index width = reals_per_entry(A.domain().field);
    std::vector<double> unit(x.size());
    std::vector<double> columns;
    for (Index j = 0; j < std::ssize(x); ++j) {
      if (view(std::span(x).subspan(j / width * width, width)).isZero(0)) continue;
      columns.resize(columns.size() + m);
      unit[j] = 1;
      A.multiply(unit, std::span(columns).last(m));
      unit[j] = 0;
    }
    const ConstMatrixView part = view(std::span<const double>(columns), m);
    Eigen::MatrixXd gram = part.transpose() * part;
    Eigen::VectorXd values(gram.rows());
    const auto size = static_cast<lapack_int>(gram.rows());
    if (size > 0 &&
        LAPACKE_dsyev(LAPACK_COL_MAJOR, 'N', 'L', size, gram.data(), size, values.data()) != 0) {
      throw Error("the eigenvalues of a Gram matrix did not converge");
    }
    return values;
  }

  /// |A (u - v)|^2 / |u - v|^2, unless u = v.
  static Eigen::VectorXd on_difference(const Operator& A, std::vector<double> pair) {
    const std::span u = std::span(pair).first(pair.size() / 2);
    view(u) -= view(std::span(pair).last(u.size()));
    if (view(u).isZero(0)) return {};
    view(u).stableNormalize();
    const Buffer image(A.range().reals());
    A.multiply(u, image.span());
    return Eigen::VectorXd::Constant(1, view(image.span()).squaredNorm());
  }

  OperatorSource operators_;
  PointSource points_;
  Index samples_;
  bool over_supports_;
  double m_;
};

}  // namespace

Component<Experiment> isometry_estimator() {
  return {{"isometry",
           "A lower estimate of the restricted isometry constant of A, scaled to unit columns on "
           "average.",
           {Key::choice(
                "over", "supports", {"supports", "differences"},
                "All vectors on sampled signals' supports, or the differences of sampled pairs."),
            Key::integer("samples", "1000", {1, 1e9}, "Supports or pairs in each trial.")},
           {"signal", "operator"}},
          construct<Isometry>};
}

}  // namespace phaseline
