#include "networks/flow.hpp"

#include <numbers>
#include <numeric>

#include "core/errors.hpp"
#include "networks/flow_steps.hpp"

namespace phaseline {

Architecture realnvp_architecture(const std::vector<Index>& sides, Index couplings, Index width,
                                  Activation activation) {
  const Index size = std::reduce(sides.begin(), sides.end(), Index{1}, std::multiplies());
  const auto has_blocks = [&](Index block) {
    return sides.size() == 2 && sides[0] % block == 0 && sides[1] % block == 0;
  };
  Architecture architecture;
  for (Index coupling = 0; coupling < couplings; ++coupling) {
    architecture.add_layer(1, size, Activation::linear);
    if (!has_blocks(2)) {
      const Index read = (size + 1 - coupling % 2) / 2;
      architecture.add_stack(read, {width, width}, 2 * (size - read), activation,
                             Activation::linear);
      continue;
    }
    const Index block = has_blocks(4) && 2 * coupling >= couplings ? 4 : 2;
    const Index channels = block * block / 2;
    const Index hidden = width * block / 2;
    const auto wiring = [&](Wiring::Kind kind, Index window) {
      return Wiring{kind, window, sides[0] / block, sides[1] / block};
    };
    architecture.add_layer(9 * channels, hidden, activation, wiring(Wiring::Kind::gathering, 3));
    architecture.add_layer(hidden, hidden, activation, wiring(Wiring::Kind::gathering, 1));
    architecture.add_layer(hidden, 18 * channels, Activation::linear,
                           wiring(Wiring::Kind::spreading, 3));
  }
  return architecture;
}

static Index block_area(Index size, const Wiring& blocks) {
  if (size % blocks.places() != 0) throw InputError("its layers are not those of a flow");
  return size / blocks.places();
}

template <class Real>
Flow<Real>::Flow(const Network<Real>& network, double margin) : network_(network), margin_(margin) {
  for (Index coupling = 0; coupling < std::ssize(layers()) / layers_per_coupling; ++coupling) {
    const Layer& first = layers()[coupling * layers_per_coupling + 1];
    const Wiring& blocks = first.wiring;
    const Index area = block_area(size(), blocks);
    const Index side = blocks.kind == Wiring::Kind::dense ? area : std::lround(std::sqrt(area));
    // Pairs of couplings split a block in turn as a chequerboard, by rows and by columns: of pixels
    // in a small block, and of its quarters in a large one.
    const Index shift = side == 4 ? 1 : 0;
    const Index pattern = blocks.kind == Wiring::Kind::dense ? 2 : coupling / 2 % 3;
    Halves& halves = halves_.emplace_back();
    for (Index i = 0; i < size(); ++i) {
      const Index row = i % area / side;
      const Index column = i % area % side;
      const Index colour =
          (pattern != 2 ? row >> shift : 0) +
          (pattern != 1 ? column >> (blocks.kind == Wiring::Kind::dense ? 0 : shift) : 0);
      const Index place = (i / area / blocks.columns * side + row) * blocks.columns * side +
                          i / area % blocks.columns * side + column;
      (colour % 2 == coupling % 2 ? halves.read : halves.changed)
          .push_back(static_cast<std::int32_t>(place));
    }
    if (first.takes() != std::ssize(halves.read) ||
        layers()[coupling * layers_per_coupling + 3].gives() != 2 * std::ssize(halves.changed))
      throw InputError("its layers are not those of a flow");
  }
}

template <class Real>
Batch<Real> Flow<Real>::whitening() const {
  return layers().front().transposed_weights(network_.parameters.data()).transpose();
}

template <class Real>
auto Flow<Real>::couple(Tape& tape, Index coupling, bool inverts, Node& x, Volume& volume,
                        Real* gradient) const -> Node& {
  const FlowStep<Real> step{tape, volume, inverts};
  const Index first = coupling * layers_per_coupling;
  const auto normalise = [&](Node& in) -> Node& {
    return step.normalise(layers()[first], network_.parameters.data(), gradient, in);
  };
  Node& in = inverts ? x : normalise(x);
  Node& raw = network_.through({first + 1, layers_per_coupling - 1}, tape,
                               step.take(halves_[coupling].read, in), gradient);
  Node& out = step.scale_and_shift(halves_[coupling].changed, raw, in);
  return inverts ? normalise(out) : out;
}

template <class Real>
auto Flow<Real>::to_latent(Tape& tape, Node& x, Volume& volume, Real* gradient) const -> Node& {
  const FlowStep<Real> step{tape, volume, false};
  volume.value.setZero(x.value.cols());
  if (is_affine()) return step.triangular(layers().front(), network_.parameters.data(), x);
  Node* y = margin_ > 0 ? &step.logit(margin_, x) : &x;
  for (Index coupling = 0; coupling < std::ssize(halves_); ++coupling)
    y = &couple(tape, coupling, false, *y, volume, gradient);
  return *y;
}

template <class Real>
auto Flow<Real>::from_latent(Tape& tape, Node& z, Volume& volume) const -> Node& {
  const FlowStep<Real> step{tape, volume, true};
  volume.value.setZero(z.value.cols());
  if (is_affine()) return step.triangular(layers().front(), network_.parameters.data(), z);
  Node* y = &z;
  for (Index coupling = std::ssize(halves_); coupling-- > 0;)
    y = &couple(tape, coupling, true, *y, volume, nullptr);
  return margin_ > 0 ? step.logit(margin_, *y) : *y;
}

template <class Real>
Batch<Real> Flow<Real>::from_latent(Batch<Real> z) const {
  Tape tape;
  Volume volume;
  return from_latent(tape, tape.variable(std::move(z)), volume).value;
}

template <class Real>
Batch<Real> Flow<Real>::front_end(Batch<Real> x) const {
  if (margin_ == 0) return x;
  Tape tape;
  Volume volume{Eigen::ArrayXd::Zero(x.cols())};
  return FlowStep<Real>{tape, volume, false}.logit(margin_, tape.constant(std::move(x))).value;
}

template <class Real>
Eigen::ArrayXd Flow<Real>::energy(const Batch<Real>& z, const Volume& volume) {
  const double constant = static_cast<double>(z.rows()) * std::log(2 * std::numbers::pi);
  return (z.template cast<double>().colwise().squaredNorm().transpose().array() + constant) / 2 -
         volume.value;
}

template <class Real>
Eigen::ArrayXd Flow<Real>::energy(Batch<Real> x, Batch<Real>* gradient) const {
  Tape tape;
  Volume volume{{}, -1};
  Node& input = tape.variable(std::move(x));
  Node& z = to_latent(tape, input, volume);
  if (gradient != nullptr) {
    tape.backward(z, z.value);
    *gradient = std::move(*input.gradient);
  }
  return energy(z.value, volume);
}

template class Flow<float>;
template class Flow<double>;

}  // namespace phaseline
