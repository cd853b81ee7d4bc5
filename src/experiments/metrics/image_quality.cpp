#include "core/dense.hpp"
#include "core/halo.hpp"
#include "core/stencil.hpp"
#include "experiments/metrics/metric.hpp"
#include "formulas/levels.hpp"

namespace phaseline {

// PSNR, and the SSIM of Wang, Bovik, Sheikh and Simoncelli (2004) with scikit-image's defaults:
// uniform windows of side 7 that lie wholly inside, and sample covariances.

namespace {

constexpr Index window_side = 7;

std::vector<double> brightness(const Vector& x) {
  const std::span reals = x.local();
  if (x.space().field == Field::real) return {reals.begin(), reals.end()};
  std::vector<double> moduli(x.space().local.count);
  view(std::span(moduli)) = view(reals, 2).colwise().norm();
  return moduli;
}

/// out[i] = the sum of in[i + j step] over a window, wherever that fits.
std::span<double> window_sums(std::span<const double> in, Index step, std::vector<double>& out) {
  std::array<const double*, window_side> sources{};
  for (Index j = 0; j < window_side; ++j) sources[j] = &in[j * step];
  std::array<double, window_side> ones{};
  ones.fill(1);
  out.resize(in.size() - (window_side - 1) * step);
  weighted_sum<double>(sources, ones.data(), out);
  return out;
}

class ImageQuality : public Metric {
 public:
  explicit ImageQuality(const Settings& settings)
      : sides_(sides_of(settings)),
        size_(settings.real("problem.N")),
        peak_(settings.real_or("problem.peak", 0)) {}

  std::vector<Quantity> quantities() const override {
    return {{"psnr", Quantity::Type::real}, {"ssim", Quantity::Type::real}};
  }
  Demand demand() const override {
    return {.bytes = 16 * size_,
            .bytes_each = 400 * size_ / static_cast<double>(sides_[0]),
            .cost = 25 * size_};
  }

  std::vector<double> measure(const Instance& instance, const Solution& solution,
                              const TrialKey& /*trial*/) override {
    const Space& space = instance.truth.space();
    const std::vector<double> truth = brightness(instance.truth);
    const std::vector<double> estimate = brightness(solution.estimate);
    const auto [low, high] = truth.empty() ? std::ranges::minmax_result{HUGE_VAL, -HUGE_VAL}
                                           : std::ranges::minmax(truth);
    const double peak = peak_ > 0 ? peak_ : space.group.max(high) - space.group.min(low);
    const double squares =
        space.group.sum((view(std::span(truth)) - view(std::span(estimate))).squaredNorm());
    return {10 * std::log10(peak * peak * size_ / squares),
            similarity(space, truth, estimate, peak)};
  }

 private:
  double similarity(const Space& space, const std::vector<double>& u, const std::vector<double>& v,
                    double peak) const {
    if (std::ranges::min(sides_) < window_side) return std::nan("");
    const Index slab = space.size / sides_[0];
    const Range starts =
        even_share(sides_[0] - window_side + 1, space.group.rank(), space.group.size());
    const Range rows{starts.first, starts.count > 0 ? starts.count + window_side - 1 : 0};
    Halo first(space.group, space.size, space.local, {rows.first * slab, rows.count * slab}, 1);
    Halo second(space.group, space.size, space.local, {rows.first * slab, rows.count * slab}, 1);
    first.exchange(u.data());
    second.exchange(v.data());
    Eigen::ArrayXXd latest(5 * slab, window_side);
    std::array sums{0.0, 0.0};
    for (Index row = rows.first; row < rows.end(); ++row) {
      auto moments = latest.col(row % window_side).reshaped(slab, 5);
      first.copy({row * slab, slab}, &latest(0, row % window_side));
      second.copy({row * slab, slab}, &latest(slab, row % window_side));
      moments.middleCols(2, 2) = moments.leftCols(2).square();
      moments.col(4) = moments.col(0) * moments.col(1);
      if (row + 1 >= rows.first + window_side) add_slab(latest, peak, sums);
    }
    space.group.sum(sums);
    return sums[0] / sums[1];
  }

  /// Adds the similarities of one slab of windows, and their number.
  void add_slab(const Eigen::ArrayXXd& latest, double peak, std::array<double, 2>& sums) const {
    const Index slab = latest.rows() / 5;
    const Index line = sides_.back();
    std::array<std::vector<double>, 3> stages;
    std::span<const double> totals = window_sums(flat(latest), latest.rows(), stages[0]);
    if (sides_.size() > 2) totals = window_sums(totals, line, stages[1]);
    totals = window_sums(totals, 1, stages[2]);
    const double count = std::pow(window_side, sides_.size());
    const Index inside = line - window_side + 1;
    for (Index first = 0; first + 4 * slab < std::ssize(totals); first += line) {
      const auto mean = [&](Index moment) {
        return view(totals.subspan(moment * slab + first, inside)).array() / count;
      };
      const auto product = mean(0) * mean(1);
      const auto squares = mean(0).square() + mean(1).square();
      const double light = std::pow(0.01 * peak, 2);
      const double contrast = std::pow(0.03 * peak, 2) * (count - 1) / count;
      sums[0] += ((2 * product + light) * (2 * (mean(4) - product) + contrast) /
                  ((squares + light) * (mean(2) + mean(3) - squares + contrast)))
                     .sum();
      sums[1] += static_cast<double>(inside);
    }
  }

  std::vector<Index> sides_;
  double size_;
  double peak_;
};

}  // namespace

std::unique_ptr<Metric> image_quality(const Subject& subject) {
  if (sides_of(subject.settings).size() < 2) return nullptr;
  return std::make_unique<ImageQuality>(subject.settings);
}

}  // namespace phaseline
