#include "solvers/in_wavelets.hpp"

#include "networks/traced_algebra.hpp"
#include "operators/adapters.hpp"
#include "operators/wavelets/wavelet.hpp"

namespace phaseline {
namespace {

class WaveletIteration : public Iteration {
 public:
  WaveletIteration(const Solver& solver, const Observation& data, const Wavelet& wavelet)
      : wavelet_(wavelet),
        signal_(data.A.domain()),
        product_(product_of(data.A, wavelet, signal_)),
        inner_(solver.start({*product_, data.y, data.support, data.traced, nullptr, data.random})) {
  }

  Progress step() override { return inner_->step(); }
  Listing listing() override { return inner_->listing(); }
  Index patience() const override { return inner_->patience(); }

  Vector estimate() override {
    Vector x(signal_.space());
    wavelet_.apply(inner_->estimate(), x);
    return x;
  }

  void amend(Solution& solution) override {
    inner_->amend(solution);
    if (!solution.traced) return;
    TracedVector x = zero_like(*solution.traced, signal_.space());
    apply(wavelet_, *solution.traced, x);
    solution.traced = x;
  }

 private:
  const Wavelet& wavelet_;
  Vector signal_;
  std::unique_ptr<Operator> product_;
  std::unique_ptr<Iteration> inner_;
};

class WaveletSolver : public Solver {
 public:
  WaveletSolver(const Settings& settings, std::unique_ptr<Solver> inner)
      : Solver(settings),
        inner_(std::move(inner)),
        wavelet_(settings),
        name_(settings.text("problem.wavelet")),
        bytes_(Wavelet::bytes(settings)) {}

  std::string objective() const override {
    return fmt::format("{}, where x holds the {} coefficients", inner_->objective(), name_);
  }
  bool is_oracle() const override { return inner_->is_oracle(); }
  bool takes_moduli() const override { return inner_->takes_moduli(); }
  void prepare() override { inner_->prepare(); }

  Demand demand() const override {
    Demand demand = inner_->demand();
    demand.bytes += bytes_ + size().vectors(2, 0);
    return demand;
  }

  std::unique_ptr<Iteration> start(const Observation& observation) const override {
    return std::make_unique<WaveletIteration>(*inner_, observation,
                                              wavelet_.onto(observation.A.domain()));
  }

 private:
  std::unique_ptr<Solver> inner_;
  LazyWavelet wavelet_;
  std::string name_;
  double bytes_;
};

void refuse_keys_of_entries(const Settings& settings) {
  if (settings.is_on("solver.nonnegative"))
    throw SettingError("problem.wavelet",
                       "coefficients have both signs; set solver.nonnegative = false");
  if (settings.has("solver.weights"))
    throw SettingError("solver.weights", "with a wavelet, use solver.level_weights");
  if (settings.real_or("solver.block", 1) > 1)
    throw SettingError("problem.wavelet", "coefficients have no blocks; set solver.block = 1");
}

}  // namespace

Component<Solver> in_wavelets(Component<Solver> solver, const std::string& flag) {
  solver.make = [make = solver.make, flag](const Settings& settings) -> std::unique_ptr<Solver> {
    if (settings.is_on(flag) && !has_wavelet(settings))
      throw SettingError(flag, "this needs problem.wavelet");
    if (!has_wavelet(settings) || settings.is_on("in_coefficients") ||
        (!flag.empty() && !settings.is_on(flag)))
      return make(settings);
    refuse_keys_of_entries(settings);
    return std::make_unique<WaveletSolver>(settings,
                                           make(settings.with("in_coefficients", "true")));
  };
  return solver;
}

}  // namespace phaseline
