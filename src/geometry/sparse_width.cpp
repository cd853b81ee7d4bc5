#include "geometry/sparse_width.hpp"

#include <boost/math/special_functions/digamma.hpp>
#include <boost/math/special_functions/erf.hpp>
#include <numeric>

#include "formulas/normal.hpp"

namespace phaseline {
namespace {

/// What a standard normal entry exceeds with probability `tail`: in modulus, or for nonnegative
/// signals in value.
double height_with_tail(double tail, Coefficients coefficients) {
  using Fast = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  if (coefficients == Coefficients::complex) return std::sqrt(-2 * std::log(tail));
  const double both = coefficients == Coefficients::real ? tail : 2 * tail;
  return std::numbers::sqrt2 * boost::math::erfc_inv(std::min(both, 2 - 1e-15), Fast());
}

double height_density(double height, Coefficients coefficients) {
  if (coefficients == Coefficients::complex) return height * std::exp(-height * height / 2);
  return (coefficients == Coefficients::real ? 2 : 1) * normal_density(height);
}

/// The smallest of `count` uniform numbers, in rising order.
class SmallestUniforms {
 public:
  SmallestUniforms(double count, const Stream& random) : left_(count), random_(random) {}

  bool has_next() const { return left_ > 0; }

  double next() {
    const Index place = drawn_ % std::ssize(uniforms_);
    if (place == 0) random_.uniform(drawn_, uniforms_);
    ++drawn_;
    log_above_ += std::log(uniforms_[place]) / left_--;
    return -std::expm1(log_above_);
  }

 private:
  double left_;
  Stream random_;
  std::array<double, 64> uniforms_{};
  Index drawn_ = 0;
  double log_above_ = 0;
};

}  // namespace

SparseWidth::SparseWidth(const SignalSet& set)
    : set_(set), terms_(static_cast<std::size_t>(set.hull.k)) {
  const double whole = boost::math::digamma(set.hull.N + 1);
  double harmonic = -std::numbers::egamma;
  double squares = 0;
  for (double rank = 1; Term & term : terms_) {
    term.weight = set.scale * std::pow(rank, -set.decay);
    term.mean_log_tail = harmonic - whole;
    harmonic += 1 / rank++;
    const double tail = std::exp(term.mean_log_tail);
    const double height = std::max(height_with_tail(tail, set.coefficients), 0.0);
    const double rise = height > 0 ? -tail / height_density(height, set.coefficients) : 0;
    term.slope = {term.weight * rise, 2 * height * rise};
    squares += height * height;
  }
  if (set.form != SignalSet::Form::ball || squares == 0) return;
  for (Term& term : terms_)
    term.slope.width = set.scale * term.slope.dimension / (2 * std::sqrt(squares));
}

WidthDraw SparseWidth::draw(const Stream& random) const {
  SmallestUniforms tails(set_.hull.N, random);
  WidthDraw sums{0, 0};
  WidthDraw controls{0, 0};
  double highest = -HUGE_VAL;
  for (const Term& term : terms_) {
    const double tail = tails.next();
    const double height = height_with_tail(tail, set_.coefficients);
    const double gain = std::max(height, 0.0);
    highest = std::max(highest, height);
    sums.width += term.weight * (set_.is_solid ? gain : height);
    sums.dimension += gain * gain;
    const double surprise = std::log(tail) - term.mean_log_tail;
    controls.width += term.slope.width * surprise;
    controls.dimension += term.slope.dimension * surprise;
  }
  if (set_.form == SignalSet::Form::ball && !terms_.empty()) {
    sums.width = set_.scale * (highest < 0 && !set_.is_solid ? highest : std::sqrt(sums.dimension));
  }
  return {sums.width - controls.width, sums.dimension - controls.dimension};
}

// The distance from g to the polar cone: the least over t >= 0 of the sum of |g_i - t sign_i|^2 on
// the support, and of (height_i - t)^2 over the heights above t off it.
WidthDraw descent_cone_draw(const SignalSet& set, const Stream& random) {
  const auto k = static_cast<Index>(set.hull.k);
  std::vector<double> on_support(k * static_cast<Index>(set.hull.reals));
  random.fork("support").normal(0, on_support);
  double count = set.hull.k;
  double sum = std::accumulate(on_support.begin(), on_support.begin() + k, 0.0);
  double squares =
      std::inner_product(on_support.begin(), on_support.end(), on_support.begin(), 0.0);
  for (SmallestUniforms tails(set.hull.N - set.hull.k, random); k > 0 && tails.has_next();
       ++count) {
    const double height = height_with_tail(tails.next(), set.coefficients);
    if (height <= std::max(sum / count, 0.0)) break;
    sum += height;
    squares += height * height;
  }
  const double dimension = std::max(squares - (sum > 0 ? sum * sum / count : 0), 0.0);
  return {std::sqrt(dimension), dimension};
}

}  // namespace phaseline
