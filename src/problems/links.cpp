#include <algorithm>
#include <cmath>

#include "core/errors.hpp"
#include "problems/measurement.hpp"

namespace phaseline {
namespace {

class LinearLink : public Link {
 public:
  bool is_linear() const override { return true; }
  void apply(std::span<const double> u, Field /*field*/, std::span<double> y) const override {
    if (u.data() != y.data()) std::ranges::copy(u, y.begin());
  }
  void slopes(std::span<const double> /*u*/, Field /*field*/,
              std::span<double> out) const override {
    std::ranges::fill(out, 1);
  }
};

class MagnitudeLink : public Link {
 public:
  Loss loses() const override { return Loss::phase; }
  Field output(Field /*field*/) const override { return Field::real; }

  void apply(std::span<const double> u, Field field, std::span<double> y) const override {
    for (std::size_t i = 0; i < y.size(); ++i) y[i] = modulus(u, field, i);
  }
  void slopes(std::span<const double> u, Field field, std::span<double> out) const override {
    for (std::size_t i = 0; i < u.size(); ++i)
      out[i] = field == Field::real ? std::copysign(1.0, u[i])
                                    : u[i] / (modulus(u, field, i / 2) + 1e-300);
  }

 private:
  static double modulus(std::span<const double> u, Field field, std::size_t i) {
    return field == Field::real ? std::abs(u[i])
                                : std::sqrt(u[2 * i] * u[2 * i] + u[2 * i + 1] * u[2 * i + 1]);
  }
};

/// Its slopes are those of the straight-through estimator (Bengio, Leonard and Courville, 2013).
class SignLink : public LinearLink {
 public:
  bool is_linear() const override { return false; }
  Loss loses() const override { return Loss::length; }
  void apply(std::span<const double> u, Field /*field*/, std::span<double> y) const override {
    std::ranges::transform(u, y.begin(), [](double real) { return real < 0 ? -1.0 : 1.0; });
  }
};

class ClipLink : public Link {
 public:
  explicit ClipLink(const Settings& settings)
      : low_(settings.real("link.low")), high_(settings.real("link.high")) {
    if (!(low_ < high_)) throw SettingError("link.low", "it must be below link.high = {}", high_);
  }

  void apply(std::span<const double> u, Field /*field*/, std::span<double> y) const override {
    std::ranges::transform(u, y.begin(),
                           [this](double real) { return std::clamp(real, low_, high_); });
  }
  void slopes(std::span<const double> u, Field /*field*/, std::span<double> out) const override {
    std::ranges::transform(
        u, out.begin(), [this](double real) { return real >= low_ && real <= high_ ? 1.0 : 0.0; });
  }

 private:
  double low_;
  double high_;
};

Key after_noise_key() {
  return Key::flag("after_noise", "false",
                   "Makes y = link(A x + noise), and not link(A x) + noise.");
}

}  // namespace

Component<Link> magnitude_link() {
  return {{"magnitude",
           "|A x|, for phase retrieval. Errors are up to a sign or a global phase.",
           {after_noise_key()}},
          [](const Settings&) { return std::make_unique<MagnitudeLink>(); }};
}

Component<Link> sign_link() {
  return {
      {"sign",
       "One bit of each real of A x. Errors are those of the estimate scaled to the length of x.",
       {after_noise_key()}},
      [](const Settings&) { return std::make_unique<SignLink>(); }};
}

Component<Link> clip_link() {
  return {{"clip",
           "Each real of A x, held between two limits.",
           {Key::real("high", "1", {}, "The upper limit."),
            Key::real("low", "-high", {}, "The lower limit."), after_noise_key()}},
          construct<ClipLink>};
}

Component<Link> linear_link() {
  return {{"linear", "Measures A x itself."},
          [](const Settings&) { return std::make_unique<LinearLink>(); }};
}

}  // namespace phaseline
