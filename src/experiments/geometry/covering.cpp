#include <cmath>
#include <numeric>

#include "experiments/geometry/estimator.hpp"
#include "formulas/generative.hpp"
#include "geometry/net.hpp"

namespace phaseline {
namespace {

class Covering : public Experiment {
 public:
  explicit Covering(const Settings& settings)
      : points_(settings),
        radius_(settings.real("geometry.radius")),
        samples_(settings.integer("geometry.samples")),
        fresh_(settings.integer("geometry.fresh")),
        most_centres_(settings.integer("geometry.max_centres")) {
    points_.require_drawable();
    if (const Index listed = points_.set().listed; listed > 0) {
      fresh_ = std::min(fresh_, listed / 5);
      samples_ = std::min(samples_, listed - fresh_);
    }
    most_centres_ = std::min(most_centres_, samples_);
  }

  std::vector<Quantity> quantities() const override {
    using enum Quantity::Type;
    return {{"centres", integer},   {"covering_lower", integer}, {"radius_reached", real},
            {"uncovered", integer}, {"dimension", real},         {"saturated", flag}};
  }

  std::vector<std::string> headline() const override {
    return {"covering_lower", "centres_median", "uncovered_mass", "dimension_median",
            "saturated",      "m_net",          "m_covering"};
  }

  Demand demand() const override {
    const auto centres = static_cast<double>(most_centres_);
    return {.bytes = points_.bytes(samples_) + 16 * static_cast<double>(samples_),
            .bytes_each = points_.sampling_bytes() +
                          2 * points_.bytes(most_centres_ + 32 + std::min<Index>(samples_, 4096)) +
                          centres * centres / 128,
            .cost = points_.bytes(samples_ + fresh_) * (1 + 0.001 * centres)};
  }

  Record trial(const Communicator& group, const TrialKey& key, ArraySink* sink) override {
    const Stream random = key.stream().fork("points");
    const Net net = farthest_point_net(
        group, points_.draw(random, even_share(samples_, group.rank(), group.size())),
        points_.dimension(), radius_, most_centres_);
    const Index size = net.centres.size();
    const Range own = even_share(fresh_, group.rank(), group.size());
    Index missed = 0;
    points_.for_each_block(
        random, {samples_ + own.first, own.count},
        [&](std::span<const double> fresh) { missed += net.uncovered(fresh, size, radius_); });
    if (sink != nullptr) sink->put_shared("radii", net.radii);
    // With few samples in each ball, more samples would give more centres.
    constexpr Index samples_per_ball = 10;
    const bool saturated = net.radii.back() > radius_ || size * samples_per_ball > samples_;
    // The margin is for rounding, so that points exactly a diameter apart never count.
    return {Status::ok,
            {static_cast<double>(size), static_cast<double>(net.size_at(2 * radius_ * (1 + 1e-12))),
             net.radii.back(), group.sum(static_cast<double>(missed)),
             saturated ? std::nan("") : net.dimension(), saturated ? 1.0 : 0.0}};
  }

  Row summarize(const Trials& trials) const override {
    const std::vector<double> lower = trials.decided(covering_lower);
    const std::vector<double> missed = trials.decided(uncovered);
    const auto all_missed = static_cast<Index>(std::reduce(missed.begin(), missed.end()));
    Row row{{"covering_lower", lower.empty() ? std::nan("") : std::ranges::max(lower)},
            {"saturated", std::ranges::count(trials.decided(saturated), 1.0)}};
    add_estimate(row, "centres_median",
                 median_of_known(trials.decided(centres), trials.finished()));
    add_estimate(row, "dimension_median",
                 median_of_known(trials.decided(dimension), trials.finished()));
    if (points_.set().latents > 0) {
      // A saturated net is too small for its radius, so it gives no sufficient m.
      const double size = std::ranges::count(trials.decided(saturated), 1.0) > 0
                              ? std::nan("")
                              : median_of_known(trials.decided(centres), trials.finished()).value;
      row.emplace_back("m_net", measurements_for_net(std::log(size)));
    }
    // A cloud's trials all test on the same few points, so they count for no more than one does.
    const Index weight = points_.set().listed > 0 ? std::max<Index>(std::ssize(missed), 1) : 1;
    const Index tested = fresh_ * std::ssize(missed);
    Estimate mass = proportion(all_missed / weight, (tested - all_missed + weight - 1) / weight, 0);
    mass.high =
        proportion((all_missed + weight - 1) / weight, (tested - all_missed) / weight, 0).high;
    if (tested > 0) mass.value = static_cast<double>(all_missed) / static_cast<double>(tested);
    add_estimate(row, "uncovered_mass", mass);
    return row;
  }

  Theory theory() const override {
    Theory theory{.columns = {{"radius", radius_}, {"samples", samples_}, {"fresh", fresh_}}};
    points_.add_bracket(theory.columns, radius_);
    return theory;
  }

 private:
  enum Column : std::uint8_t {
    centres,
    covering_lower,
    radius_reached,
    uncovered,
    dimension,
    saturated
  };

  PointSource points_;
  double radius_;
  Index samples_;
  Index fresh_;
  Index most_centres_;
};

}  // namespace

Component<Experiment> covering_estimator() {
  return {
      {"covering",
       "Builds a net on a sample of the signals, by farthest-point traversal.",
       {Key::real("radius", "", {1e-100, 1e100}, "Of the covering balls."),
        Key::integer("samples", "1e5", {1, 2e9}, "The points that the net is built on."),
        Key::integer("fresh", "1e4", {0, 1e12},
                     "The further points that it is tested on; at most a fifth of a point cloud."),
        Key::integer("max_centres", "1e4", {1, 1e6},
                     "The net stops here, and counts as saturated.")},
       {"signal"}},
      construct<Covering>};
}

}  // namespace phaseline
