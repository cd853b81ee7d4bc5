#include <numbers>

#include "core/stop.hpp"
#include "experiments/geometry/estimator.hpp"
#include "networks/lipschitz.hpp"

namespace phaseline {

// The weight distribution condition of Hand and Voroninski (2018), for W with N rows of k entries
// of variance 1/N: the sum of w w' over the rows with w.x > 0 and w.y > 0 is near its mean.

namespace {

class WeightDistribution : public Experiment {
 public:
  explicit WeightDistribution(const Settings& settings)
      : rows_(settings.integer("problem.N")),
        latents_(settings.integer("problem.k")),
        pairs_(settings.integer("geometry.pairs")) {
    if (latents_ < 2 || latents_ > 4096)
      throw SettingError("problem.k", "weight_distribution takes k from 2 to 4096");
  }

  std::vector<Quantity> quantities() const override {
    return {{"deviation_lower", Quantity::Type::real}};
  }
  std::vector<std::string> headline() const override {
    return {"expansivity", "deviation_lower_median", "deviation_lower_median_low",
            "deviation_lower_median_high"};
  }
  Demand demand() const override {
    const auto k = static_cast<double>(latents_);
    return {.bytes_each = 16 * k * (k * static_cast<double>(pairs_) + 2 * block),
            .cost = k * static_cast<double>(rows_) * (3 + 0.1 * k * static_cast<double>(pairs_))};
  }

  Record trial(const Communicator& group, const TrialKey& key, ArraySink* /*sink*/) override {
    Eigen::MatrixXd directions(latents_, 2 * pairs_);
    key.stream().fork("pairs").normal(0, flat(directions));
    directions.colwise().normalize();
    Eigen::MatrixXd sums = Eigen::MatrixXd::Zero(latents_, latents_ * pairs_);
    for (Index first = group.rank() * block, done = 0; done < rows_;
         first += group.size() * block, done += group.size() * block) {
      throw_if_stopped(group);
      Eigen::MatrixXd W(latents_, std::clamp<Index>(rows_ - first, 0, block));
      key.stream().fork("weights").normal(first * latents_, flat(W), 1 / std::sqrt(rows_));
      const Eigen::MatrixXd active = ((W.transpose() * directions).array() > 0).cast<double>();
      for (Index pair = 0; pair < pairs_; ++pair)
        sums.middleCols(pair * latents_, latents_).noalias() +=
            W * active.col(2 * pair).cwiseProduct(active.col(2 * pair + 1)).asDiagonal() *
            W.transpose();
    }
    group.sum(flat(sums));
    double largest = 0;
    for (Index pair = 0; pair < pairs_; ++pair)
      largest = std::max(
          largest, spectral_norm(sums.middleCols(pair * latents_, latents_) -
                                 expected(directions.col(2 * pair), directions.col(2 * pair + 1))));
    return {Status::ok, {largest}};
  }

  Row summarize(const Trials& trials) const override {
    Row row;
    add_estimate(row, "deviation_lower_median",
                 median_of_known(trials.decided(0), trials.finished()));
    return row;
  }

  Theory theory() const override {
    return {
        .columns = {{"expansivity", static_cast<double>(rows_) / static_cast<double>(latents_)}}};
  }

 private:
  static constexpr Index block = 1024;

  /// ((pi - angle) I + sin(angle) M) / (2 pi), where M swaps x and y, and is zero across them.
  static Eigen::MatrixXd expected(const Eigen::VectorXd& x, const Eigen::VectorXd& y) {
    const double angle = std::acos(std::clamp(x.dot(y), -1.0, 1.0));
    const Eigen::VectorXd kept = (x + y).normalized();
    const Eigen::VectorXd flipped = (x - y).normalized();
    Eigen::MatrixXd mean =
        std::sin(angle) * (kept * kept.transpose() - flipped * flipped.transpose());
    mean.diagonal().array() += std::numbers::pi - angle;
    return mean / (2 * std::numbers::pi);
  }

  Index rows_;
  Index latents_;
  Index pairs_;
};

}  // namespace

Component<Experiment> weight_distribution_estimator() {
  return {{"weight_distribution",
           "A lower estimate of how far a normal layer from k to N units is from the weight "
           "distribution condition.",
           {Key::integer("pairs", "20", {1, 1e6},
                         "The random pairs of latents whose largest deviation it takes.")}},
          construct<WeightDistribution>};
}

}  // namespace phaseline
