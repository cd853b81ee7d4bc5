#include "operators/wavelets/wavelet.hpp"
#include "solvers/convex/l1_norm.hpp"
#include "solvers/solver.hpp"

namespace phaseline {

// Donoho and Johnstone (1994).

namespace {

class WaveletShrinkage : public Solver {
 public:
  explicit WaveletShrinkage(const Settings& settings)
      : Solver(settings), settings_(settings), wavelet_(settings) {
    if (!has_wavelet(settings))
      throw SettingError("solver.name", "wavelet_shrinkage needs problem.wavelet");
    if (!settings.has("solver.threshold"))
      throw SettingError("solver.threshold", "give this, or noise.sigma");
  }

  std::string objective() const override {
    return fmt::format("A'y, with its {} details soft-thresholded at {}",
                       settings_.text("problem.wavelet"), settings_.real("solver.threshold"));
  }
  Demand demand() const override {
    return {.bytes = Wavelet::bytes(settings_) + size().vectors(4, 0),
            .cost = size().A.product_cost + 3 * Wavelet::cost(settings_)};
  }

  std::unique_ptr<Iteration> start(const Observation& observation) const override {
    Vector x(observation.A.domain());
    observation.A.adjoint(observation.y, x);
    const Wavelet& wavelet = wavelet_.onto(x.space());
    Vector c(wavelet.domain());
    wavelet.decompose(x.local(), Extension::symmetric, c.local());
    std::vector<double> by_level(Levels(settings_).steps() + 1, 1);
    by_level.front() = 0;
    const std::vector<double> weights = wavelet.layout().spread(by_level);
    L1Norm(c.space(), size().field == Field::complex ? Coefficients::complex : Coefficients::real,
           1, weights)
        .shrink(settings_.real("solver.threshold"), c);
    wavelet.reconstruct(c.local(), Extension::symmetric, x.local());
    return answer_at_once(std::move(x));
  }

 private:
  Settings settings_;
  LazyWavelet wavelet_;
};

}  // namespace

Component<Solver> wavelet_shrinkage_solver() {
  return {
      {"wavelet_shrinkage",
       "Denoises A'y by soft thresholding of its details in problem.wavelet.",
       {Key::real("threshold", "noise.sigma*sqrt(2*log(N))", {0, 1e100},
                  "By default the universal one, which smooths more than is best for the PSNR.")}},
      construct<WaveletShrinkage>};
}

}  // namespace phaseline
