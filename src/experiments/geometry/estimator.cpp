#include "experiments/geometry/estimator.hpp"
#include "formulas/generative.hpp"

#include <cmath>

namespace phaseline {

Component<Experiment> covering_estimator();
Component<Experiment> width_estimator();
Component<Experiment> coherence_estimator();
Component<Experiment> isometry_estimator();
Component<Experiment> weight_distribution_estimator();
Component<Experiment> landscape_estimator();
Component<Experiment> level_set_estimator();

const Registry<Experiment>& estimators() {
  static const Registry<Experiment> registry(
      {"geometry", "geometry.name", ""},
      {covering_estimator(), width_estimator(), coherence_estimator(), isometry_estimator(),
       weight_distribution_estimator(), landscape_estimator(), level_set_estimator()});
  return registry;
}

Component<Experiment> geometry_experiment() {
  return {{"geometry",
           "Estimates a quantity that bounds depend on, which geometry.name chooses.",
           {},
           {"geometry"}},
          [](const Settings& settings) { return estimators().make(settings); }};
}

PointSource::PointSource(const Settings& settings)
    : signal_(signals().make(settings)),
      set_(signal_->set()),
      dimension_(static_cast<Index>(set_.hull.N * set_.hull.reals)) {}

void PointSource::require_drawable() const {
  constexpr Index longest = 1 << 26;
  if (dimension_ <= longest) return;
  throw SettingError("problem.N",
                     "sampled points can have at most {} reals; at larger N, geometry.name = width "
                     "brackets the covering number of sparse signals",
                     longest);
}

std::vector<double> PointSource::draw(const Stream& random, Range members) const {
  std::vector<double> points;
  points.reserve(members.count * dimension_);
  for_each_block(random, members, [&](std::span<const double> part) {
    points.insert(points.end(), part.begin(), part.end());
  });
  return points;
}

void PointSource::for_each_block(const Stream& random, Range members,
                                 const std::function<void(std::span<const double>)>& visit) const {
  std::vector<double> points;
  for (Index done = 0; done < members.count; done += block()) {
    const Range part{members.first + done, std::min(block(), members.count - done)};
    points.resize(part.count * dimension_);
    signal_->sample_distinct(random, part, points);
    visit(points);
  }
}

void PointSource::add_bracket(Row& row, double radius) const {
  if (set_.latents > 0) {
    const double upper = log_covering_of_image(set_.latents, set_.lipschitz, radius);
    return append(row, {{"log_lower", std::nan("")},
                        {"log_upper", upper},
                        {"m_covering", measurements_for_net(upper)}});
  }
  append(row,
         {{"log_lower", set_.fills_hull ? log_covering_lower(set_.hull, radius) : std::nan("")},
          {"log_upper", std::isfinite(set_.hull.radius) ? log_covering_upper(set_.hull, radius)
                                                        : std::nan("")}});
}

}  // namespace phaseline
