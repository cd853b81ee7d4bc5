#include <numbers>

#include "formulas/levels.hpp"
#include "problems/signal.hpp"

namespace phaseline {

// Images that are sums of ellipsoids in [-1, 1]^3, sampled at the pixels' centres. With two sides
// they are seen from above, and with one, along the line y = 0.

namespace {

struct Ellipsoid {
  double value;
  std::array<double, 3> half_axes;
  std::array<double, 3> centre;
  double degrees;
};

/// Shepp and Logan (1974), with the contrasts of Toft (1996) and depths after Kak and Slaney
/// (1988).
constexpr std::array<Ellipsoid, 10> head{{
    {1, {0.69, 0.92, 0.81}, {0, 0, 0}, 0},
    {-0.8, {0.6624, 0.874, 0.78}, {0, -0.0184, 0}, 0},
    {-0.2, {0.11, 0.31, 0.22}, {0.22, 0, 0}, -18},
    {-0.2, {0.16, 0.41, 0.28}, {-0.22, 0, 0}, 18},
    {0.1, {0.21, 0.25, 0.41}, {0, 0.35, -0.15}, 0},
    {0.1, {0.046, 0.046, 0.05}, {0, 0.1, 0.25}, 0},
    {0.1, {0.046, 0.046, 0.05}, {0, -0.1, 0.25}, 0},
    {0.1, {0.046, 0.023, 0.05}, {-0.08, -0.605, 0}, 0},
    {0.1, {0.023, 0.023, 0.02}, {0, -0.606, 0}, 0},
    {0.1, {0.023, 0.046, 0.02}, {0.06, -0.605, 0}, 0},
}};

/// A large body, and smaller ones that brighten or darken it.
std::vector<Ellipsoid> random_ellipsoids(Index count, const Stream& random) {
  std::vector<Ellipsoid> all(count);
  for (Index i = 0; i < count; ++i) {
    std::array<double, 8> u{};
    random.uniform(i * std::ssize(u), u);
    const bool is_body = i == 0;
    all[i].value = is_body ? std::lerp(0.3, 0.6, u[6]) : std::lerp(-0.3, 0.5, u[6]);
    all[i].degrees = 180 * u[7];
    for (std::size_t axis = 0; axis < 3; ++axis) {
      all[i].half_axes[axis] =
          is_body ? std::lerp(0.6, 0.9, u[axis]) : std::lerp(0.08, 0.4, u[axis]);
      all[i].centre[axis] = (is_body ? 0.1 : 0.5) * (2 * u[3 + axis] - 1);
    }
  }
  return all;
}

class Phantom : public DrawnSignal {
 public:
  explicit Phantom(const Settings& settings)
      : DrawnSignal(settings),
        sides_(sides_of(settings)),
        count_(static_cast<Index>(settings.real_or("signal.ellipses", 0))) {
    sides_.insert(sides_.begin(), 3 - sides_.size(), 1);
  }

  SignalSet set() const override {
    SignalSet set = DrawnSignal::set();
    set.hull.radius = std::sqrt(set.hull.N);
    set.listed = count_ == 0 ? 1 : 0;
    return set;
  }

  Vector draw(const Space& space, const Stream& random, Index /*trial*/) const override {
    Vector x(space);
    for (const Ellipsoid& body :
         count_ == 0 ? std::vector(head.begin(), head.end()) : random_ellipsoids(count_, random))
      add(body, x);
    for (double& real : x.local()) real = real < 1e-12 ? 0 : std::min(real, 1.0);
    return x;
  }

 private:
  void add(const Ellipsoid& body, Vector& x) const {
    const auto coordinate = [&](Index i, Index axis) {
      return static_cast<double>(2 * i + 1) / static_cast<double>(sides_[axis]) - 1;
    };
    const auto [a, b, c] = body.half_axes;
    const double cosine = std::cos(body.degrees * std::numbers::pi / 180);
    const double sine = std::sin(body.degrees * std::numbers::pi / 180);
    const double xx = std::pow(cosine / a, 2) + std::pow(sine / b, 2);
    const double xy = cosine * sine * (1 / (a * a) - 1 / (b * b));
    const Range own = x.space().local;
    const Index length = sides_[2];
    const auto pixel = [&](double place) {
      return ((place + 1) * static_cast<double>(length) - 1) / 2;
    };
    for (Index line = own.first / length; line * length < own.end(); ++line) {
      const double y = -coordinate(line % sides_[1], 1) - body.centre[1];
      const double z = sides_[0] > 1 ? (coordinate(line / sides_[1], 0) - body.centre[2]) / c : 0;
      const double room = xx * (1 - z * z) - std::pow(y / (a * b), 2);
      if (room < 0) continue;
      const double middle = body.centre[0] - xy * y / xx;
      const auto first = static_cast<Index>(std::ceil(pixel(middle - std::sqrt(room) / xx)));
      const auto last = static_cast<Index>(std::floor(pixel(middle + std::sqrt(room) / xx)));
      const Range inside =
          overlap(overlap({line * length + first, last + 1 - first}, {line * length, length}), own);
      for (Index i = inside.first; i < inside.end(); ++i)
        x.local()[(i - own.first) * reals_per_entry(x.space().field)] += body.value;
    }
  }

  std::vector<Index> sides_;
  /// Of random ellipsoids.
  Index count_;
};

Key complex_image_key() {
  return Key::flag("complex", "false",
                   "Treats it as complex, so that solvers do not know that its phase is zero.");
}

}  // namespace

Component<Signal> shepp_logan_signal() {
  return {{"shepp_logan",
           "The head phantom over problem.shape, with values in [0, 1].",
           {complex_image_key()}},
          construct<Phantom>};
}

Component<Signal> ellipses_signal() {
  return {{"ellipses",
           "A phantom of random ellipses over problem.shape, with values in [0, 1].",
           {Key::integer("ellipses", "8", {1, 1e4}, "How many."), complex_image_key()}},
          construct<Phantom>};
}

}  // namespace phaseline
