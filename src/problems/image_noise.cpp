#include "io/stored_array.hpp"
#include "networks/generator.hpp"
#include "networks/stored_models.hpp"
#include "problems/likelihood.hpp"
#include "problems/measurement.hpp"
#include "problems/row_file.hpp"

namespace phaseline {
namespace {

class RowNoise : public Noise {
 public:
  explicit RowNoise(const Settings& settings)
      : settings_(settings), sigma_(settings.real("noise.sigma")) {}

  NoiseLevel level() const override {
    // The profile's mean square is I0(2), and its fourth moment I0(4).
    const double m = settings_.real("problem.m");
    return {.bound = sigma_ > 0 ? HUGE_VAL : 0,
            .likely = sigma_ * std::sqrt(m * std::cyl_bessel_i(0, 2.0) +
                                         2 * std::sqrt(2 * m * std::cyl_bessel_i(0, 4.0)))};
  }

  void add_to(std::span<double> y, const Space& space, Range members,
              const Stream& random) const override {
    std::vector<double> unit(y.size());
    const Index width = reals_per_entry(space.field);
    random.normal(members.first * space.reals() + space.local_reals().first, unit,
                  sigma_ / std::sqrt(width));
    const Eigen::ArrayXd profile =
        row_profile(settings_, settings_.real("noise.period"), space.local);
    for (Index i = 0; i < std::ssize(y); ++i)
      y[i] += unit[i] * profile[i / width % space.local.count];
  }

 private:
  Settings settings_;
  double sigma_;
};

/// Whole real signals, laid over y.
class Overlay : public Noise {
 public:
  using Source = std::function<Batch<double>(const Stream&, Range members)>;
  /// `rows` is null unless `source` draws from a data set.
  Overlay(Source source, NoiseLevel level, std::shared_ptr<const RowFile> rows = nullptr)
      : source_(std::move(source)), level_(level), rows_(std::move(rows)) {}

  const RowFile* get_row_file() const override { return rows_.get(); }
  NoiseLevel level() const override { return level_; }

  void add_to(std::span<double> y, const Space& space, Range members,
              const Stream& random) const override {
    const Batch<double> whole = source_(random, members);
    const Index width = reals_per_entry(space.field);
    for (Index i = 0; i < std::ssize(y) / width; ++i)
      y[i * width] += whole(space.local.first + i % space.local.count, i / space.local.count);
  }

 private:
  Source source_;
  NoiseLevel level_;
  std::shared_ptr<const RowFile> rows_;
};

Settings overlay_facts(const Settings& files) {
  const StoredArray stored(files.text("noise.path"), "x");
  if (stored.field() != Field::real) throw InputError("its rows must be real");
  double longest = 0;
  stored.scan(
      [&](std::span<const double> row) { longest = std::max(longest, view(row).stableNorm()); });
  Settings facts;
  facts.set("problem.m", stored.columns());
  facts.set("noise.count", stored.rows());
  facts.set("noise.longest", std::stod(fmt::format("{:.7g}", longest * (1 + 1e-6))));
  return facts;
}

Settings flow_noise_facts(const Settings& files) {
  Settings facts = noise_model_facts(files, "noise.model");
  const StoredFlow model{ModelReader(files.text("noise.model"))};
  const double longest = model.flow.from_latent(normal_batch(model.flow.size(), {0, 40}, Stream(0)))
                             .colwise()
                             .norm()
                             .maxCoeff();
  facts.set("noise.longest", std::stod(fmt::format("{:.2g}", longest)));
  return facts;
}

}  // namespace

Component<Noise> row_noise() {
  return {{"rows",
           "Independent normal entries of the deviation sigma exp(sin(2 pi row / period)). Unless "
           "y is an image, each entry is a row.",
           {Key::real("sigma", "", {0, 1e100}, "The geometric mean of the deviations."),
            Key::real("period", "16", {0, 1e15, true}, "In rows.")}},
          construct<RowNoise>};
}

Component<Noise> flow_noise() {
  return {{.name = "flow",
           .summary = "Samples of a trained flow.",
           .keys = {Key::of(Key::Type::file, "model", "The flow. It sets m.")},
           .facts = flow_noise_facts},
          [](const Settings& settings) {
            static_cast<void>(settings.at("noise.model"));
            const auto model = std::make_shared<LazyFlow>(settings, "noise.model");
            return std::make_unique<Overlay>(
                [model](const Stream& random, Range members) -> Batch<double> {
                  return (*model)
                      ->flow.from_latent(normal_batch((*model)->flow.size(), members, random))
                      .cast<double>();
                },
                NoiseLevel{.bound = HUGE_VAL, .likely = settings.real("noise.longest")});
          }};
}

Component<Noise> dataset_noise() {
  return {{.name = "dataset",
           .summary = "A random row of a file, such as a digit laid over an image. It sets m.",
           .keys = RowFile::split_keys(),
           .facts = overlay_facts},
          [](const Settings& settings) {
            const auto m = static_cast<Index>(settings.real_or("problem.m", 0));
            const auto rows = std::make_shared<const RowFile>(settings, "noise", m);
            const double longest = settings.real("noise.longest");
            return std::make_unique<Overlay>(
                [rows, m](const Stream& random, Range members) {
                  Batch<double> whole(m, members.count);
                  const std::vector<std::uint32_t> chosen = rows->choose(random, members);
                  if (members.count == 1 && !rows->is_in_memory()) {
                    std::ranges::copy(rows->read(chosen[0], {0, m}), whole.data());
                  } else {
                    rows->copy_rows(chosen, flat(whole));
                  }
                  return whole;
                },
                NoiseLevel{.bound = longest, .likely = longest}, rows);
          }};
}

}  // namespace phaseline
