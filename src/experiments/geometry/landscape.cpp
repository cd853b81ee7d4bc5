#include "experiments/geometry/estimator.hpp"
#include "formulas/generative.hpp"
#include "problems/problem.hpp"
#include "solvers/latent/posterior.hpp"

namespace phaseline {

// |link(A G(z)) - y|^2 / 2 for a random generator. G is positively homogeneous, so along the ray
// through minus the true latent this is a parabola, whose vertex is the second critical point.

namespace {

class Landscape : public Experiment {
 public:
  explicit Landscape(const Settings& settings)
      : settings_(settings),
        problem_(settings),
        link_(links().make(settings)),
        size_(settings),
        least_squares_(least_squares(settings)) {
    if (settings.text("signal.name") != "generator" || settings.has("signal.model"))
      throw SettingError("signal.name", "landscape needs a random generator");
    if (settings.integer("problem.k") < 2)
      throw SettingError("problem.k", "landscape needs at least two latents");
    if (!link_->is_linear() && link_->loses() != Link::Loss::phase)
      throw SettingError("link.name", "landscape is for linear and magnitude");
    if (size_.A.limited) throw SettingError("operator.name", "landscape needs unlimited products");
  }

  std::vector<Quantity> quantities() const override {
    return {{"spurious_ratio", Quantity::Type::real}, {"spurious_slope", Quantity::Type::real}};
  }
  std::vector<std::string> headline() const override {
    return {"spurious_ratio", "spurious_ratio_low", "spurious_ratio_high", "spurious_ratio_theory",
            "spurious_slope_median"};
  }
  Demand demand() const override {
    const double side = settings_.real("geometry.grid");
    const double weights = problem_.signal().drawing_bytes();
    return Demand{.bytes = size_.A.bytes + size_.vectors(3 * side, 3 * side),
                  .bytes_each = weights,
                  .cost = weights + 100 * size_.A.product_cost}
        .plus(size_.A);
  }

  Record trial(const Communicator& group, const TrialKey& key, ArraySink* sink) override {
    const Instance& instance = problem_.draw(group, key);
    if (sink != nullptr) instance.save(*sink);
    const Posterior objective{Sensor(instance.observation(), *link_), *least_squares_,
                              generator_prior(*instance.origin.generator, 0)};
    const Batch<float> truth = view(std::span(instance.origin.latent)).cast<float>();
    const Eigen::ArrayXd along = objective(-truth * Eigen::RowVector3f(0, 1, 2)).energy;
    const double ratio = 1 - (along[2] - along[0]) / (2 * (along[2] - 2 * along[1] + along[0]));
    const double slope = objective(-static_cast<float>(ratio) * truth).gradient().norm() *
                         truth.norm() / (2 * along[0]);
    Record record{Status::ok, {ratio, slope}};
    if (key.number == 0) record.images = {picture(objective, truth, along[0])};
    return record;
  }

  Row summarize(const Trials& trials) const override {
    Row row;
    add_estimate(row, "spurious_ratio", mean(trials.decided(0)));
    add_estimate(row, "spurious_slope_median",
                 median_of_known(trials.decided(1), trials.finished()));
    return row;
  }

  Theory theory() const override {
    const Index depth = settings_.has("signal.hidden")
                            ? std::ssize(to_sides(settings_.text("signal.hidden"))) + 1
                            : settings_.integer("signal.depth");
    const bool applies =
        link_->is_linear() || (size_.A.independent_entries && size_.A.field == Field::real);
    return {.columns = {{"depth", depth},
                        {"spurious_ratio_theory",
                         applies ? spurious_ratio(depth, !link_->is_linear()) : std::nan("")}}};
  }

 private:
  /// Over the value at zero. Rows run along the true latent, and both sides from -1.5 to 1.5 times
  /// its length.
  Image picture(const Posterior& objective, const Batch<float>& truth, double at_zero) const {
    const Index side = settings_.integer("geometry.grid");
    Batch<float> across = normal_batch(truth.rows(), {0, 1}, Stream(0));
    across -= truth * (truth.col(0).dot(across.col(0)) / truth.squaredNorm());
    across *= truth.norm() / across.norm();
    const Eigen::RowVectorXf places = Eigen::RowVectorXf::LinSpaced(side, -1.5, 1.5);
    Image image{"landscape", {}};
    for (const float height : places) {
      const Eigen::ArrayXd line =
          objective(truth * places + (height * across).replicate(1, side)).energy;
      for (const double value : line) image.pixels.push_back(static_cast<float>(value / at_zero));
    }
    return image;
  }

  Settings settings_;
  Problem problem_;
  std::unique_ptr<Link> link_;
  ProblemSize size_;
  std::unique_ptr<Likelihood> least_squares_;
};

}  // namespace

Component<Experiment> landscape_estimator() {
  return {{"landscape",
           "Finds the second critical point of a random generator's objective, and keeps the first "
           "trial's objective on a plane.",
           {Key::integer("grid", "61", {2, 4096}, "The points along each side of that plane.")},
           {"signal", "operator", "link", "noise"}},
          construct<Landscape>};
}

}  // namespace phaseline
