#include "geometry/level_set.hpp"

#include <utility>
#include "core/stop.hpp"
#include "networks/generator.hpp"

namespace phaseline {
namespace {

/// A batch of latents, with the gradients in them of <g, x> and of -log p(x).
struct LevelProbe {
  Batch<float> x;
  Eigen::ArrayXd energy;
  Batch<float> outward;
  Batch<float> uphill;

  LevelProbe(const Flow<float>& flow, const Batch<float>& z, const Batch<float>& g) {
    Tape tape;
    Flow<float>::Volume volume;
    auto& input = tape.variable(z);
    auto& output = flow.from_latent(tape, input, volume);
    x = output.value;
    energy = Flow<float>::energy(z, volume);
    tape.backward(output, g);
    outward = *std::exchange(input.gradient, std::nullopt);
    volume.slope = -1;
    tape.backward(output, Batch<float>::Zero(x.rows(), x.cols()));
    uphill = *input.gradient + z;
  }
};

}  // namespace

double ellipsoid_width(const Flow<float>& flow, double level, Index draws, const Stream& random) {
  const LevelProbe centre(flow, Batch<float>::Zero(flow.size(), draws),
                          normal_batch(flow.size(), {0, draws}, random));
  return 2 * std::sqrt(2 * std::max(-level - centre.energy[0], 0.0)) *
         centre.outward.colwise().norm().mean();
}

// Steps along the gradient of <g, x>, each projected onto where the linearised constraint holds.
double width_by_ascent(const Flow<float>& flow, double level, Index draws, Index steps,
                       const Stream& random) {
  Batch<float> g(flow.size(), 2 * draws);
  g.leftCols(draws) = normal_batch(flow.size(), {0, draws}, random);
  g.rightCols(draws) = -g.leftCols(draws);
  Batch<float> z = Batch<float>::Zero(g.rows(), g.cols());
  Eigen::ArrayXd highest = Eigen::ArrayXd::Constant(g.cols(), -HUGE_VAL);
  for (Index step = 0; step < steps; ++step) {
    throw_if_stopped(Communicator::self());
    const LevelProbe here(flow, z, g);
    const double stride = 0.2 * std::sqrt(flow.size()) *
                          std::pow(0.005, static_cast<double>(step) / static_cast<double>(steps));
    for (Index j = 0; j < g.cols(); ++j) {
      if (here.energy[j] <= -level)
        highest[j] = std::max<double>(highest[j], g.col(j).dot(here.x.col(j)));
      Eigen::VectorXf move = static_cast<float>(stride) * here.outward.col(j).normalized();
      // Aimed a little inside, since the boundary curves away from its tangent.
      const double excess = here.energy[j] + level + here.uphill.col(j).dot(move) +
                            stride * stride + 1e-4 * std::abs(level);
      if (const double slope = here.uphill.col(j).norm(); excess > 0 && slope > 0)
        move -=
            static_cast<float>(std::min(excess / slope, 3 * stride) / slope) * here.uphill.col(j);
      if (move.allFinite()) z.col(j) += move;
    }
  }
  return (highest.head(draws) + highest.tail(draws)).max(0).mean();
}

}  // namespace phaseline
