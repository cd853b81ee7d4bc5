#include "formulas/l1_exact_law.hpp"

#include <algorithm>
#include <boost/math/quadrature/gauss.hpp>
#include <complex>
#include <deque>
#include <limits>

#include "formulas/erfcx.hpp"
#include "formulas/l1_curve.hpp"
#include "formulas/normal.hpp"
#include "formulas/roots.hpp"

namespace phaseline {
namespace {

using std::numbers::inv_sqrtpi;
using std::numbers::pi;
using std::numbers::sqrt2;

constexpr double negligible = 1e-13;

/// The sum of bump(step), bump(2 step), ... for a bump of height 1 at the origin.
/// On such smooth integrands the trapezoidal rule converges geometrically.
template <class Bump>
double flank_sum(double step, Bump bump) {
  double sum = 0;
  for (int node = 1;; ++node) {
    const auto value = bump(node * step);
    sum += std::real(value);
    if (!(std::abs(value) > negligible)) return sum;
  }
}

double log_erf(double x) { return x < 1 ? std::log(std::erf(x)) : std::log1p(-std::erfc(x)); }

/// Of a face with d vertices: the integral of sqrt(d / 2 pi) exp(-d t^2 / 2) erf(t / sqrt 2)^(N -
/// d).
double log_external_angle(double N, double d) {
  const auto ratio = [](double t) { return 2 * normal_density(t) / std::erf(t / sqrt2); };
  // In u = log t the integrand is one smooth bump with no boundary.
  const auto log_integrand = [&](double t) {
    return std::log(t) - d * t * t / 2 + (N - d) * log_erf(t / sqrt2);
  };
  const double peak =
      find_root([&](double t) { return 1 - d * t * t + (N - d) * t * ratio(t); }, 1e-9, 10);
  const double slope = peak * ratio(peak);
  const double curvature = 2 * d * peak * peak + (N - d) * slope * (peak * peak + slope - 1);
  const double step = std::min(0.12, 0.45 / std::sqrt(curvature));
  const double top = log_integrand(peak);
  const auto bump = [&](double u) { return std::exp(log_integrand(peak * std::exp(u)) - top); };
  const double sum = 1 + flank_sum(step, bump) + flank_sum(-step, bump);
  return top + std::log(sum * step * std::sqrt(d / (2 * pi)));
}

/// sqrt(2 pi d) times the density at 0 of a sum of k normals and j half-normals, from its moment
/// generating function exp(k z^2 / 2) erfcx(-z / sqrt 2)^j on the vertical line through the saddle.
double log_internal_angle(double k, double j) {
  if (j == 0) return 0;
  const auto tilted_mean = [](double c) { return sqrt2 * inv_sqrtpi / erfcx(c / sqrt2) - c; };
  const double c =
      find_root([&](double x) { return j * tilted_mean(x) - k * x; }, 0, std::sqrt(j / k) + 1);
  const double mean = tilted_mean(c);
  const double step = 0.6 / std::sqrt(k + j * (1 - mean * (mean + c)));
  const double saddle = erfcx(c / sqrt2);
  const double sum = 1 + 2 * flank_sum(step, [&](double t) {
                           const std::complex<double> w = erfcx(std::complex(c, -t) / sqrt2);
                           const double decay = j * std::log(std::norm(w / saddle)) - k * t * t;
                           return std::polar(std::exp(decay / 2), j * std::arg(w) - k * c * t);
                         });
  return k * c * c / 2 + j * std::log(saddle) +
         std::log(sum * step * std::sqrt((k + j) / (2 * pi)));
}

/// The descent cone's intrinsic volume of dimension d - 1, continued to real d.
double intrinsic_volume(double N, double k, double d) {
  const double j = d - k;
  const double log_faces = std::lgamma(N - k + 1) - std::lgamma(j + 1) - std::lgamma(N - d + 1);
  return std::exp(log_faces + log_internal_angle(k, j) + log_external_angle(N, d));
}

/// The sum of 2 v(d) over d = last, last - 2, ... down to where v vanishes, for a v that is smooth
/// over hundreds of terms: an integral, with the first Euler-Maclaurin correction.
template <class Volume>
double smooth_sum(double first, double last, Volume v) {
  using Rule = boost::math::quadrature::gauss<double, 30>;
  const double middle = (first + last) / 2;
  return Rule::integrate(v, first, middle) + Rule::integrate(v, middle, last + 1) -
         (v(last + 2) - v(last)) / 12;
}

}  // namespace

double l1_success_probability(Index N, Index m, Index k) {
  if (k == 0 || m >= N) return 1;
  if (k > m) return 0;
  const auto size = static_cast<double>(N);
  const auto volume = [&](double d) { return intrinsic_volume(size, static_cast<double>(k), d); };

  // The volumes are a distribution with about this mean, and at most this deviation.
  const double mean = size * l1_critical_delta(static_cast<double>(k) / size, Coefficients::real);
  const double deviation = std::sqrt(2 * std::min(mean, size - mean));
  const double reach = 7 * deviation + 60;
  if (static_cast<double>(m) > mean + reach) return 1;

  constexpr double smooth_deviation = 200;
  double sum = 0;
  if (deviation > smooth_deviation) {
    const auto last = static_cast<double>(m);
    sum = smooth_sum(std::max(std::min(last, mean) - reach, static_cast<double>(k)), last, volume);
  } else {
    for (Index d = m; d >= k; d -= 2) {
      const double term = 2 * volume(static_cast<double>(d));
      sum += term;
      if (static_cast<double>(d) < mean && term <= negligible * sum) break;
    }
  }
  return std::clamp(sum, 0.0, 1.0);
}

ThresholdLaw l1_threshold_law(Index N, Index m) {
  if (m >= N) return {std::numeric_limits<double>::quiet_NaN(), 0, {}};
  const auto sample = [&](Index k) {
    return ThresholdLaw::Sample{k, l1_success_probability(N, m, std::clamp<Index>(k, 0, N))};
  };
  const auto rows = static_cast<double>(m);
  const double guess = rows * l1_critical_rho(rows / static_cast<double>(N), Coefficients::real);

  // Samples about a deviation apart give the moments of so smooth a law to many digits.
  const auto stride = static_cast<Index>(std::max(1.0, 0.4 * std::sqrt(guess) - 1));
  constexpr double tail = 1e-6;
  std::deque<ThresholdLaw::Sample> samples{sample(std::llround(guess))};
  while (samples.front().success < 1 - tail) samples.push_front(sample(samples.front().k - stride));
  while (samples.back().success > tail) samples.push_back(sample(samples.back().k + stride));

  double mean = 0;
  double square = 0;
  for (std::size_t i = 0; i + 1 < samples.size(); ++i) {
    const double mass = samples[i].success - samples[i + 1].success;
    const double offset = static_cast<double>(samples[i].k) - guess;
    mean += mass * offset;
    square += mass * offset * offset;
  }
  const double grouping = static_cast<double>(stride * stride - 1) / 12;  // Sheppard's correction
  const double width = std::sqrt(std::max(0.0, square - mean * mean - grouping));

  const auto past = std::ranges::find_if(samples, [](auto at) { return at.success < 0.5; });
  ThresholdLaw::Sample above = *(past - 1);
  ThresholdLaw::Sample below = *past;
  const auto crossing = [&] {
    return static_cast<double>(above.k) + static_cast<double>(below.k - above.k) *
                                              (above.success - 0.5) /
                                              (above.success - below.success);
  };
  while (below.k - above.k > 1) {
    const auto next = sample(std::clamp<Index>(std::llround(crossing()), above.k + 1, below.k - 1));
    (next.success < 0.5 ? below : above) = next;
  }
  std::erase_if(samples, [N](auto at) { return at.k < 0 || at.k > N; });
  return {crossing(), width, {samples.begin(), samples.end()}};
}

}  // namespace phaseline
