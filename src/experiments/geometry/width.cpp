#include <cmath>

#include "core/dense.hpp"
#include "core/stop.hpp"
#include "experiments/geometry/estimator.hpp"
#include "geometry/sparse_width.hpp"

namespace phaseline {
namespace {

class Width : public Experiment {
 public:
  explicit Width(const Settings& settings)
      : points_(settings),
        draws_(settings.integer("geometry.draws")),
        samples_(points_.set().listed > 0 ? points_.set().listed
                                          : settings.integer("geometry.samples")),
        radius_(settings.real_or("geometry.radius", std::nan(""))),
        of_cone_(settings.text("geometry.set") == "descent_cone"),
        is_sampled_(points_.set().form == SignalSet::Form::other) {
    if (is_sampled_) points_.require_drawable();
    if (is_sampled_ && of_cone_)
      throw SettingError("geometry.set", "the descent cone needs a sparse signal without blocks");
    constexpr double most_entries = 1e9;
    if (points_.set().hull.k > most_entries)
      throw SettingError("problem.k", "widths need k <= {:.0f}", most_entries);
  }

  std::vector<Quantity> quantities() const override {
    return {{"gaussian_width", Quantity::Type::real},
            {"statistical_dimension", Quantity::Type::real}};
  }

  std::vector<std::string> headline() const override {
    return {"gaussian_width", "gaussian_width_low", "gaussian_width_high", "statistical_dimension",
            "width_kind",     "log_lower",          "log_upper",           "log_sudakov"};
  }

  Demand demand() const override {
    const auto draws = static_cast<double>(draws_);
    const SparseBall hull = points_.set().hull;
    if (is_sampled_) {
      return {.bytes_each = points_.sampling_bytes() + points_.bytes(draws_ + 2) + 3e5 * draws,
              .cost = points_.bytes(samples_) * (1 + 0.01 * draws)};
    }
    return {.bytes_each = 32 * hull.k,
            .cost = 70 * hull.k * (draws + 1) *
                    (of_cone_ ? 1 + 2 * std::log(hull.N / std::max(hull.k, 1.0)) : 1)};
  }

  Record trial(const Communicator& group, const TrialKey& key, ArraySink* /*sink*/) override {
    const Stream random = key.stream().fork("width");
    std::array sums = is_sampled_ ? sampled_sums(group, random) : exact_sums(group, random);
    return {Status::ok,
            {sums[0] / static_cast<double>(draws_), sums[1] / static_cast<double>(draws_)}};
  }

  Row summarize(const Trials& trials) const override {
    const Estimate width = mean(trials.decided(0));
    Row row;
    add_estimate(row, "gaussian_width", width);
    add_estimate(row, "statistical_dimension", mean(trials.decided(1)));
    row.emplace_back("log_sudakov", is_exact() && is_whole_set()
                                        ? log_covering_sudakov(width.high, radius_)
                                        : std::nan(""));
    return row;
  }

  Theory theory() const override {
    const SignalSet& set = points_.set();
    const double real_N = set.hull.N * set.hull.reals;
    const char* kind = is_whole_set() ? "exact" : "within_a_ball";
    Theory theory{.columns = {{"radius", radius_},
                              {"width_kind", is_exact() ? kind : "lower_estimate"},
                              {"statistical_dimension_theory",
                               of_cone_ ? real_N * l1_critical_delta(set.hull.k / set.hull.N,
                                                                     set.coefficients)
                                        : std::nan("")}}};
    if (!of_cone_ && radius_ > 0) points_.add_bracket(theory.columns, radius_);
    return theory;
  }

 private:
  bool is_exact() const { return !is_sampled_ || points_.set().listed > 0; }
  bool is_whole_set() const { return !of_cone_ && std::isfinite(points_.set().hull.radius); }

  std::array<double, 2> exact_sums(const Communicator& group, const Stream& random) {
    if (!sparse_ && !of_cone_) sparse_.emplace(points_.set());
    std::array sums{0.0, 0.0};
    for (Index first = 0; first < draws_; first += group.size()) {
      throw_if_stopped(group);
      if (first + group.rank() >= draws_) continue;
      const Stream own = random.fork(first + group.rank());
      const WidthDraw draw = of_cone_ ? descent_cone_draw(points_.set(), own) : sparse_->draw(own);
      sums = {sums[0] + draw.width, sums[1] + draw.dimension};
    }
    group.sum(sums);
    return sums;
  }

  /// Each Gaussian vector meets every point. The width is the same about any centre, and about one
  /// of the points a distant cloud adds no variance.
  std::array<double, 2> sampled_sums(const Communicator& group, const Stream& random) const {
    Eigen::MatrixXd gaussians(points_.dimension(), draws_);
    random.normal(0, flat(gaussians));
    const std::vector<double> centre = points_.draw(random.fork("points"), {0, 1});
    Eigen::ArrayXd highest = Eigen::ArrayXd::Constant(draws_, -HUGE_VAL);
    Eigen::ArrayXd steepest = Eigen::ArrayXd::Zero(draws_);
    points_.for_each_block(random.fork("points"), even_share(samples_, group.rank(), group.size()),
                           [&](std::span<const double> block) {
                             const ConstMatrixView points = view(block, points_.dimension());
                             const Eigen::MatrixXd products = gaussians.transpose() * points;
                             for (Index i = 0; i < points.cols(); ++i) {
                               highest = highest.max(products.col(i).array());
                               if (const double length = points.col(i).norm(); length > 0)
                                 steepest = steepest.max(products.col(i).array() / length);
                             }
                           });
    std::array sums{0.0, 0.0};
    for (Index i = 0; i < draws_; ++i) {
      sums[0] += group.max(highest[i]) - gaussians.col(i).dot(view(std::span(centre)));
      sums[1] += std::pow(group.max(steepest[i]), 2);
    }
    return sums;
  }

  PointSource points_;
  Index draws_;
  Index samples_;
  double radius_;
  bool of_cone_;
  bool is_sampled_;
  std::optional<SparseWidth> sparse_;
};

}  // namespace

Component<Experiment> width_estimator() {
  return {{"width",
           "The Gaussian width and the statistical dimension. For sparse signals, the time does "
           "not grow with N.",
           {Key::choice(
                "set", "signals", {"signals", "descent_cone"},
                "The signals' own set, or the cone in which the l1 norm falls from one of them."),
            Key::integer("draws", "32", {1, 1e4},
                         "The Gaussian vectors that each trial averages over."),
            Key::integer("samples", "1e4", {1, 2e9},
                         "The points that stand for a set with no formula."),
            Key::real("radius", "", {1e-100, 1e100},
                      "Also bounds the covering number at this radius.")},
           {"signal"}},
          construct<Width>};
}

}  // namespace phaseline
