#include "operators/wavelets/filter_bank.hpp"

#include <algorithm>
#include <complex>
#include <numbers>
#include <numeric>

#include "core/halo.hpp"
#include "core/stencil.hpp"

namespace phaseline {
namespace {

using Precise = std::complex<long double>;

/// By Weierstrass's simultaneous iteration, for coefficients from the constant one up.
std::vector<Precise> roots_of(const std::vector<long double>& polynomial) {
  std::vector<Precise> roots;
  while (roots.size() + 1 < polynomial.size())
    roots.push_back(std::pow(Precise(0.2, 0.45), static_cast<int>(roots.size())));
  for (int sweep = 0; sweep < 60; ++sweep) {
    for (Precise& root : roots) {
      Precise step = 0;
      for (auto term = polynomial.rbegin(); term != polynomial.rend(); ++term)
        step = step * root + *term / polynomial.back();
      for (const Precise& other : roots) step /= &other == &root ? Precise(1) : root - other;
      root -= step;
    }
  }
  return roots;
}

template <Index Width>
void deal(const double* __restrict in, Index pairs, double* __restrict even,
          double* __restrict odd) {
  for (Index i = 0; i < pairs * Width; i += Width) {
    for (Index part = 0; part < Width; ++part) {
      even[i + part] = in[2 * i + part];
      odd[i + part] = in[2 * i + Width + part];
    }
  }
}

template <Index Width>
void riffle(const double* __restrict even, const double* __restrict odd, Index pairs,
            double* __restrict out) {
  for (Index i = 0; i < pairs * Width; i += Width) {
    for (Index part = 0; part < Width; ++part) {
      out[2 * i + part] = even[i + part];
      out[2 * i + Width + part] = odd[i + part];
    }
  }
}

/// `window` counts reals.
void copy_periodic(const double* in, Index period, Range window, double* out) {
  for (Index at = wrap(window.first, period), left = window.count; left > 0; at = 0) {
    const Index count = std::min(left, period - at);
    out = std::copy_n(in + at, count, out);
    left -= count;
  }
}

}  // namespace

std::vector<double> daubechies_filter(Index moments) {
  std::vector<long double> halfband{1};
  for (Index k = 1; k < moments; ++k) halfband.push_back(halfband.back() * (moments - 1 + k) / k);
  std::vector<Precise> zeros(moments, -1);
  for (const Precise& root : roots_of(halfband)) {
    const Precise middle = 1.0L - 2.0L * root;
    const Precise zero = middle + std::sqrt(middle * middle - 1.0L);
    zeros.push_back(std::abs(zero) < 1 ? zero : 1.0L / zero);
  }
  std::vector<Precise> filter{1};
  for (const Precise& zero : zeros) {
    filter.emplace_back(0);
    for (std::size_t k = filter.size() - 1; k > 0; --k) filter[k] -= zero * filter[k - 1];
  }
  const Precise factor =
      std::numbers::sqrt2_v<long double> / std::reduce(filter.begin(), filter.end());
  std::vector<double> taps(filter.size());
  std::ranges::transform(filter, taps.begin(),
                         [&](Precise tap) { return static_cast<double>((factor * tap).real()); });
  return taps;
}

FilterBank::FilterBank(const std::string& wavelet, bool inverts, Index width, Index entries)
    : inverts_(inverts), width_(width), joined_((entries + 2 * longest) * width) {
  const std::vector<double> low =
      daubechies_filter(wavelet == "haar" ? 1 : std::stoi(wavelet.substr(2)));
  const Index taps = std::ssize(low);
  const auto filter = [&](Index band, Index k) {
    return band == 0 ? low[k] : (k % 2 == 0 ? 1 : -1) * low[taps - 1 - k];
  };
  for (const Index parity : {0, 1}) {
    for (Index k = 0; k < taps; ++k) {
      taps_[parity].push_back(inverts ? filter(k % 2, parity + taps - 2 - k / 2 * 2)
                                      : filter(parity, k));
    }
    phases_[parity] = Buffer(joined_.size() / 2);
    filtered_[parity] = Buffer(joined_.size() / 2);
  }
  lead_ = inverts ? taps / 2 - 1 : 0;
  reach_ = inverts ? taps - 2 : taps / 2 - 1;
}

Range FilterBank::window(Range outputs) const {
  if (outputs.count == 0) return {};
  const auto start = [&](Index output) { return (output + lead_) / 2 * 2 - reach_; };
  return {start(outputs.first), start(outputs.end() - 1) + length() - start(outputs.first)};
}

void FilterBank::combine(Index index, const Sources& inputs, std::span<double> out) const {
  weighted_sum<double>(std::span(inputs).first(length()), taps_[(index + lead_) % 2].data(), out);
}

void FilterBank::split(const double* in, Index count) const {
  (width_ == 1 ? deal<1> : deal<2>)(in, count / 2, phase(0), phase(1));
}

void FilterBank::filter_phases(Index pairs, double* first, double* second) const {
  Sources shifted;
  for (Index k = 0; k < length(); ++k) shifted[k] = phase(k % 2) + k / 2 * width_;
  combine(lead_, shifted, std::span(first, pairs * width_));
  combine(lead_ + 1, shifted, std::span(second, pairs * width_));
}

void FilterBank::interleaved(Range outputs, double* out) const {
  const Index skipped = (outputs.first + lead_) % 2;
  const Index pairs = (skipped + outputs.count + 1) / 2;
  filter_phases(pairs, filtered_[0].data(), filtered_[1].data());
  const bool fits = 2 * pairs == outputs.count;
  (width_ == 1 ? riffle<1> : riffle<2>)(filtered_[0].data(), filtered_[1].data(), pairs,
                                        fits ? out : joined_.data());
  if (!fits) std::copy_n(joined_.data() + skipped * width_, outputs.count * width_, out);
}

void FilterBank::line(const double* in, Index count, double* out) const {
  const Range inputs = window({0, count});
  const Index half = count / 2 * width_;
  if (inverts_) {
    for (const Index band : {0, 1}) {
      copy_periodic(in + band * half, half, {inputs.first / 2 * width_, inputs.count / 2 * width_},
                    phase(band));
    }
    return interleaved({0, count}, out);
  }
  if (inputs.count > count) {
    copy_periodic(in, 2 * half, {inputs.first * width_, inputs.count * width_}, joined_.data());
    in = joined_.data();
  }
  split(in, inputs.count);
  filter_phases(count / 2, out, out + half);
}

}  // namespace phaseline
