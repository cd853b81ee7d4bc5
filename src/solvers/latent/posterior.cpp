#include "solvers/latent/posterior.hpp"

namespace phaseline {
namespace {

Eigen::ArrayXd half_squared_norms(const Batch<float>& z) {
  return z.cast<double>().colwise().squaredNorm().transpose() / 2;
}

}  // namespace

Prior generator_prior(const Generator& generator, double beta) {
  return [&generator, beta](const Batch<float>& z) {
    Generator::Pass pass = generator.forward(z);
    Batch<float> x = pass.back();
    return Decoding{std::move(x), beta * half_squared_norms(z),
                    [&generator, beta, z, pass = std::move(pass)](Batch<float> slopes) {
                      Batch<float> gradient = generator.pull_back(pass, std::move(slopes));
                      generator.space().group.sum(flat(gradient));
                      gradient += static_cast<float>(beta) * z;
                      return gradient;
                    }};
  };
}

Prior flow_prior(const Flow<float>& flow, double beta, bool has_volume, bool over_pixels) {
  return [=, &flow](const Batch<float>& w) {
    const auto tape = std::make_shared<Tape>();
    auto& volume = tape->constant(Flow<float>::Volume{{}, has_volume ? -beta : 0}).value;
    auto& input = tape->variable(w);
    auto& output =
        over_pixels ? flow.to_latent(*tape, input, volume) : flow.from_latent(*tape, input, volume);
    const Batch<float>& z = over_pixels ? output.value : w;
    return Decoding{over_pixels ? w : output.value,
                    beta * (has_volume ? Flow<float>::energy(z, volume) : half_squared_norms(z)),
                    [tape, &input, &output, over_pixels,
                     weight = static_cast<float>(beta)](Batch<float> slopes) -> Batch<float> {
                      if (over_pixels) {
                        tape->backward(output, weight * output.value);
                        return *input.gradient + slopes;
                      }
                      tape->backward(output, std::move(slopes));
                      return *input.gradient + weight * input.value;
                    }};
  };
}

Posterior::Value Posterior::operator()(const Batch<float>& w, double weight) const {
  Decoding decoded = prior(w);
  Batch<double> u = sensor.product(decoded.x);
  const auto by_bits = [this](const Batch<double>& v) -> Batch<double> {
    return sensor.y().cwiseSign().asDiagonal() * v;
  };
  Batch<double> slopes = noise.takes_margins() ? by_bits(u) : sensor.residuals(u);
  Eigen::ArrayXd energy = noise.score(slopes);
  sensor.group().sum(flat(energy));
  slopes *= weight;
  return {energy + decoded.energy, weight * energy + decoded.energy, std::move(decoded.x),
          [this, by_bits, u = std::move(u), slopes = std::move(slopes),
           pull_back = std::move(decoded.pull_back)] {
            return pull_back(sensor.adjoint(noise.takes_margins() ? by_bits(slopes)
                                                                  : sensor.pull_back(u, slopes)));
          }};
}

}  // namespace phaseline
