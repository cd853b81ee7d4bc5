#include "core/permutation.hpp"
#include "operators/wavelets/wavelet.hpp"
#include "problems/signal.hpp"

namespace phaseline {
namespace {

class LevelCoefficients : public DrawnSignal {
 public:
  explicit LevelCoefficients(const Settings& settings)
      : DrawnSignal(settings), levels_(settings), decay_(settings.real("signal.decay")) {}

  Vector draw(const Space& space, const Stream& random, Index /*trial*/) const override {
    Vector c = gaussian(space, random.fork("amplitudes"));
    const Index width = reals_per_entry(space.field);
    std::vector<Permutation> orders;
    for (Index level = 0; level <= levels_.steps(); ++level)
      orders.emplace_back(levels_.size(level), random.fork(level));
    std::vector<std::uint32_t> positions;
    CoefficientLayout(levels_, space.group, space.field)
        .for_each_run([&](const CoefficientLayout::Run& run) {
          positions.resize(run.local.count);
          orders[run.level].positions(run.number, positions);
          const double size =
              std::exp2(-decay_ * static_cast<double>(run.level)) / std::sqrt(width);
          for (Index i = 0; i < run.local.count * width; ++i)
            c.local()[run.local.first * width + i] *=
                positions[i / width] < levels_.sparsities()[run.level] ? size : 0;
        });
    return c;
  }

 private:
  Levels levels_;
  double decay_;
};

}  // namespace

Component<Signal> level_signal() {
  return {{"sparse_in_levels",
           "Normal coefficients in problem.wavelet, at as many random places in each level as "
           "problem.sparsities says.",
           {Key::real("decay", "0", {0, 10}, "Those of level l have the deviation 2^(-decay l)."),
            Key::flag("complex", "false", "Makes them complex.")}},
          [](const Settings& settings) {
            if (!has_wavelet(settings))
              throw SettingError("signal.name", "sparse_in_levels needs problem.wavelet");
            if (const Levels levels(settings);
                levels.sparsity() == levels.padded_size() && !settings.has("problem.sparsities"))
              throw SettingError(
                  "signal.name",
                  "at this size the default levels are all full; set problem.sparsities");
            return from_coefficients(settings, std::make_unique<LevelCoefficients>(settings));
          }};
}

}  // namespace phaseline
