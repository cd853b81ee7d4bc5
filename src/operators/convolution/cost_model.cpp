#include "operators/convolution/cost_model.hpp"

#include <bit>
#include <cmath>

namespace phaseline {

ConvolutionCosts::ConvolutionCosts(const AtomLayout& layout) : layout_(layout) {
  const auto power_above = [](Index count) {
    return static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(count)));
  };
  const Index span = layout.span();
  fourier_length_ =
      std::min(std::max<Index>(512, power_above(4 * span)), power_above(layout.size() + span));
  const Index hop = fourier_length_ - span + 1;
  constexpr Index least_tile = 2048;
  tile_ = std::min((least_tile + hop - 1) / hop * hop, layout.size());
}

double ConvolutionCosts::cost(Evaluation evaluation, Index activations) const {
  const auto real = [](Index count) { return static_cast<double>(count); };
  if (evaluation == Evaluation::sparse)
    return real(activations) * (3 + real(layout_.height) * (1 + 0.12 * real(layout_.width)));
  const double samples = real(layout_.size());
  const double expansion = real(activations) + 0.15 * samples * real(layout_.atoms);
  if (evaluation == Evaluation::direct)
    return expansion + 0.05 * samples * real(layout_.atoms * layout_.taps());
  const double length = real(fourier_length_);
  const double blocks = std::ceil(samples / (length - real(layout_.span()) + 1));
  return expansion + blocks * real(layout_.atoms + 1) * 0.15 * length * std::log2(length);
}

Evaluation ConvolutionCosts::cheapest(Index activations) const {
  return std::ranges::min({Evaluation::sparse, Evaluation::direct, Evaluation::fourier}, {},
                          [&](Evaluation evaluation) { return cost(evaluation, activations); });
}

double ConvolutionCosts::scan_cost() const {
  return least_cost(layout_.positions() * layout_.atoms);
}

double ConvolutionCosts::bytes() const {
  const Index rows = 3 * (tile_ + 2 * layout_.span()) + fourier_length_ + 4 * layout_.taps();
  return sizeof(double) * static_cast<double>((layout_.atoms + 4) * rows);
}

}  // namespace phaseline
