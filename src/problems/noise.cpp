#include <cmath>

#include "core/dense.hpp"
#include "problems/measurement.hpp"

namespace phaseline {
namespace {

class NoNoise : public Noise {
 public:
  NoiseLevel level() const override { return {}; }
  void add_to(std::span<double> /*y*/, const Space& /*space*/, Range /*members*/,
              const Stream& /*random*/) const override {}
};

/// Where a rank's reals of these members start in a stream.
Index first_real(const Space& space, Range members) {
  return members.first * space.reals() + space.local_reals().first;
}

/// Adds `factor(member, y, unit)` times each member's unit noise.
void add_scaled(std::span<double> y, std::span<const double> unit, Range members, auto factor) {
  const Index each = members.count > 0 ? std::ssize(y) / members.count : 0;
  for (Index i = 0; i < members.count; ++i) {
    auto clean = view(y.subspan(i * each, each));
    const auto noise = view(unit.subspan(i * each, each));
    clean += factor(i, clean, noise) * noise;
  }
}

class BoundedNoise : public Noise {
 public:
  explicit BoundedNoise(const Settings& settings)
      : eta_(settings.real("noise.eta")), surface_(settings.flag("noise.surface")) {}

  NoiseLevel level() const override { return {.bound = eta_, .likely = eta_}; }

  void add_to(std::span<double> y, const Space& space, Range members,
              const Stream& random) const override {
    std::vector<double> unit(y.size());
    random.normal(first_real(space, members), unit);
    std::vector<double> depth(members.count, 1);
    if (!surface_) random.fork("radius").uniform(members.first, depth);
    add_scaled(y, unit, members, [&](Index i, const auto& /*clean*/, const auto& noise) {
      return eta_ * std::pow(depth[i], 1 / static_cast<double>(space.reals())) /
             std::sqrt(space.group.sum(noise.squaredNorm()));
    });
  }

 private:
  double eta_;
  bool surface_;
};

/// Noise whose reals are a unit draw times a deviation, which is given or follows from the SNR.
class ScaledNoise : public Noise {
 public:
  using Fill = std::function<void(const Stream&, const Space&, Range members, std::span<double>)>;

  /// `power` is the mean square of a unit draw, and `is_shared` says that all entries have the
  /// same.
  ScaledNoise(const Settings& settings, Fill fill, double power = 1, bool is_shared = false)
      : fill_(std::move(fill)), m_(settings.real("problem.m")) {
    if (settings.has("noise.sigma") == settings.has("noise.snr")) {
      throw SettingError(settings.has("noise.snr") ? "noise.snr" : "noise.name",
                         "this noise needs exactly one of sigma and snr");
    }
    // Two deviations above the mean of chi-squared (Candes, Romberg and Tao, 2006).
    const double excess = std::sqrt(1 + 2 * std::sqrt(2 / (is_shared ? 1 : m_)));
    if (settings.has("noise.sigma")) {
      sigma_ = settings.real("noise.sigma");
      level_ = {.bound = sigma_ > 0 ? HUGE_VAL : 0,
                .likely = sigma_ * std::sqrt(m_ * power) * excess};
    } else {
      const double ratio = std::pow(10, -settings.real("noise.snr") / 20);
      relative_ = ratio / std::sqrt(power);
      level_ = {.bound = HUGE_VAL, .share = excess * ratio / std::hypot(1, ratio)};
    }
  }

  NoiseLevel level() const override { return level_; }

  void add_to(std::span<double> y, const Space& space, Range members,
              const Stream& random) const override {
    std::vector<double> unit(y.size());
    fill_(random, space, members, unit);
    const double per_real = 1 / std::sqrt(static_cast<double>(reals_per_entry(space.field)));
    add_scaled(y, unit, members, [&](Index, const auto& clean, const auto& /*noise*/) {
      return per_real * (relative_ == 0
                             ? sigma_
                             : relative_ * std::sqrt(space.group.sum(clean.squaredNorm()) / m_));
    });
  }

 private:
  Fill fill_;
  double m_;
  double sigma_ = 0;
  double relative_ = 0;
  NoiseLevel level_;
};

void fill_white(const Stream& random, const Space& space, Range members, std::span<double> out) {
  random.normal(first_real(space, members), out);
}

/// Makes every `stride`-th real, from `part`, a stationary autoregressive sequence.
void autoregress(std::span<double> reals, Index part, const Space& space, double r) {
  const Index stride = reals_per_entry(space.field);
  const double fresh = std::sqrt(1 - r * r);
  double value = 0;
  for (Index i = 0; i < space.local.count; ++i) {
    double& real = reals[i * stride + part];
    real = value = space.local.first + i == 0 ? real : r * value + fresh * real;
  }
  // Each rank began from zero; add what the ranks before it hand on.
  const std::vector<double> ends =
      space.group.all_gather(std::array{value, std::pow(r, space.local.count)});
  double carried = 0;
  for (Index rank = 0; rank < space.group.rank(); ++rank)
    carried = ends[2 * rank] + ends[2 * rank + 1] * carried;
  for (Index i = 0; i < space.local.count && carried != 0; ++i)
    reals[i * stride + part] += carried *= r;
}

std::vector<Key> with_level_keys(const std::string& sigma, std::vector<Key> keys = {}) {
  keys.insert(keys.begin(), {Key::real("sigma", "", {0, 1e100}, sigma),
                             Key::real("snr", "", {-100, 300},
                                       "In place of sigma: the energy of each clean y over the "
                                       "noise's expected energy, in decibels.")});
  return keys;
}

constexpr const char* deviation_help = "The standard deviation of each entry, real or complex.";

}  // namespace

Component<Noise> no_noise() {
  return {{"none", "Exact measurements."},
          [](const Settings&) { return std::make_unique<NoNoise>(); }};
}

Component<Noise> bounded_noise() {
  return {{"bounded",
           "Uniform in the ball |e| <= eta.",
           {Key::real("eta", "", {0, 1e100}, "The largest norm of the noise."),
            Key::flag("surface", "false", "Makes the norm exactly eta.")}},
          construct<BoundedNoise>};
}

Component<Noise> gaussian_noise() {
  return {
      {"gaussian", "Independent normal entries.", with_level_keys(deviation_help)},
      [](const Settings& settings) { return std::make_unique<ScaledNoise>(settings, fill_white); }};
}

Component<Noise> correlated_noise() {
  return {
      {"correlated", "Normal entries that form an autoregressive sequence.",
       with_level_keys(deviation_help,
                       {Key::real("correlation", "0.9", {-1, 1, true, true},
                                  "Entries i and j have this correlation to the power |i - j|.")})},
      [](const Settings& settings) {
        const double r = settings.real("noise.correlation");
        return std::make_unique<ScaledNoise>(settings, [r](const Stream& random, const Space& space,
                                                           Range members, std::span<double> out) {
          fill_white(random, space, members, out);
          const Index each = space.local_reals().count;
          for (Index i = 0; i < members.count; ++i) {
            for (Index part = 0; part < reals_per_entry(space.field); ++part) {
              autoregress(out.subspan(i * each, each), part, space, r);
            }
          }
        });
      }};
}

Component<Noise> identical_noise() {
  return {
      {"identical", "One normal value, which all entries share.", with_level_keys(deviation_help)},
      [](const Settings& settings) {
        const auto fill = [](const Stream& random, const Space& space, Range members,
                             std::span<double> out) {
          const Index width = reals_per_entry(space.field);
          std::vector<double> values(members.count * width);
          random.normal(members.first * width, values);
          auto real = out.begin();
          for (Index member = 0; member < members.count; ++member) {
            for (Index i = 0; i < space.local.count; ++i)
              real = std::copy_n(&values[member * width], width, real);
          }
        };
        return std::make_unique<ScaledNoise>(settings, fill, 1, true);
      }};
}

Component<Noise> pareto_noise() {
  return {
      {"pareto", "Heavy tails: independent, symmetric generalised Pareto reals.",
       with_level_keys(
           "The standard deviation of each entry, or its scale for tail >= 1/2.",
           {Key::real(
               "tail", "0.5", {0, 4, true},
               "The shape parameter: moments of the order 1/tail and above are infinite.")})},
      [](const Settings& settings) {
        const double tail = settings.real("noise.tail");
        if (tail >= 0.5 && settings.has("noise.snr")) {
          throw SettingError("noise.snr",
                             "with tail >= 1/2 the noise has no expected energy; give sigma");
        }
        const double scale = tail < 0.5 ? std::sqrt((1 - tail) * (1 - 2 * tail) / 2) : 1;
        return std::make_unique<ScaledNoise>(settings, [=](const Stream& random, const Space& space,
                                                           Range members, std::span<double> out) {
          random.uniform(first_real(space, members), out);
          for (double& real : out) {
            const double beyond = 2 * std::min(real, 1 - real);
            real = std::copysign(scale * std::expm1(-tail * std::log(beyond)) / tail, real - 0.5);
          }
        });
      }};
}

Component<Noise> student_t_noise() {
  return {{"student_t", "Heavy tails: independent Student t reals.",
           with_level_keys("The standard deviation of each entry, or its scale for dof <= 2.",
                           {Key::real("dof", "3", {1, 1e6}, "Degrees of freedom.")})},
          [](const Settings& settings) {
            const double dof = settings.real("noise.dof");
            if (dof <= 2 && settings.has("noise.snr")) {
              throw SettingError("noise.snr",
                                 "with dof <= 2 the noise has no expected energy; give sigma");
            }
            return std::make_unique<ScaledNoise>(
                settings, [dof](const Stream& random, const Space& space, Range members,
                                std::span<double> out) {
                  random.student_t(first_real(space, members), out, dof,
                                   dof > 2 ? std::sqrt(1 - 2 / dof) : 1);
                });
          }};
}

Component<Noise> outlier_noise() {
  return {
      {"outliers", "Large normal errors in a random few entries.",
       with_level_keys(
           "The standard deviation of an outlier.",
           {Key::real("fraction", "0.05", {0, 1, true}, "The probability that an entry is one."),
            Key::real("background", "0", {0, 1}, "The other entries' deviation, over sigma.")})},
      [](const Settings& settings) {
        const double fraction = settings.real("noise.fraction");
        const double background = settings.real("noise.background");
        const auto fill = [=](const Stream& random, const Space& space, Range members,
                              std::span<double> out) {
          fill_white(random, space, members, out);
          const Index width = reals_per_entry(space.field);
          std::vector<double> lots(out.size() / width);
          random.fork("outliers").uniform(first_real(space, members) / width, lots);
          for (Index i = 0; i < std::ssize(out); ++i)
            out[i] *= lots[i / width] < fraction ? 1 : background;
        };
        return std::make_unique<ScaledNoise>(settings, fill,
                                             fraction + (1 - fraction) * background * background);
      }};
}

}  // namespace phaseline
