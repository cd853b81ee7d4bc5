#include "problems/signal.hpp"

#include "operators/ensemble.hpp"
#include "operators/wavelets/wavelet.hpp"

namespace phaseline {
namespace {

class Synthesised : public DrawnSignal {
 public:
  Synthesised(const Settings& settings, std::unique_ptr<Signal> coefficients)
      : DrawnSignal(settings), coefficients_(std::move(coefficients)), wavelet_(settings) {
    if (const Levels levels(settings); levels.padded_sides() != levels.sides()) {
      throw SettingError("problem.wavelet",
                         "{} is drawn in the wavelet, so each side must be a multiple of {}",
                         settings.text("signal.name"), Index{1} << levels.steps());
    }
  }

  SignalSet set() const override {
    SignalSet set = DrawnSignal::set();
    set.hull.radius = coefficients_->set().hull.radius;
    return set;
  }

  Vector draw(const Space& space, const Stream& random, Index trial) const override {
    const Wavelet& wavelet = wavelet_.onto(space);
    Vector x(space);
    wavelet.apply(coefficients_->draw(wavelet.domain(), random, trial), x);
    return x;
  }

 private:
  std::unique_ptr<Signal> coefficients_;
  LazyWavelet wavelet_;
};

}  // namespace

DrawnSignal::DrawnSignal(const Settings& settings)
    : whole_(Space::even(Communicator::self(), settings.integer("problem.N"),
                         field_of(settings, "signal.complex"))) {}

SignalSet DrawnSignal::set() const {
  const auto N = static_cast<double>(whole_.size);
  return {
      .hull = {N, N, HUGE_VAL, static_cast<double>(reals_per_entry(whole_.field))},
      .coefficients = whole_.field == Field::complex ? Coefficients::complex : Coefficients::real};
}

void DrawnSignal::sample(const Stream& random, Range members, std::span<double> out) const {
  auto target = out.begin();
  for (Index member = members.first; member < members.end(); ++member)
    target = std::ranges::copy(draw(whole_, random.fork(member), member).local(), target).out;
}

std::unique_ptr<Signal> from_coefficients(const Settings& settings,
                                          std::unique_ptr<Signal> coefficients) {
  return std::make_unique<Synthesised>(settings, std::move(coefficients));
}

}  // namespace phaseline
