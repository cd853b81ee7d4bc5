#include "experiments/learning/distribution_lesson.hpp"
#include "networks/generator.hpp"

namespace phaseline {

// The generator's layers come first, and those of its encoder or discriminator after them.

namespace {

using BatchNode = Traced<Batch<float>>;

Architecture generator_and_partner(const Settings& settings, Index partner_outputs) {
  const Activation inner = activation_named(settings.text("network.activation"));
  std::vector<Index> hidden = hidden_widths(settings);
  Architecture architecture;
  architecture.add_stack(settings.integer("network.latent"), hidden, settings.integer("problem.N"),
                         inner, Activation::sigmoid);
  std::ranges::reverse(hidden);
  architecture.add_stack(settings.integer("problem.N"), hidden, partner_outputs, inner,
                         Activation::linear);
  return architecture;
}

class GeneratorLesson : public DistributionLesson {
 public:
  GeneratorLesson(const Settings& settings, Index partner_outputs)
      : DistributionLesson(settings, generator_and_partner(settings, partner_outputs)) {
    require_unit_range("network.name");
  }

  ModelRecord record() const override { return {.kind = "generator", .used_layers = depth()}; }

 protected:
  Index depth() const { return std::ssize(architecture().layers()) / 2; }
  Batch<float> latents(const Samples& samples) const {
    return normal_batch(architecture().layers().front().inputs, samples.members, samples.random);
  }
};

/// Kingma and Welling (2014).
class Autoencoder : public GeneratorLesson {
 public:
  explicit Autoencoder(const Settings& settings)
      : GeneratorLesson(settings, 2 * settings.integer("network.latent")) {}
  std::string loss_name() const override { return "negative evidence lower bound, in nats"; }

 private:
  Traced<double>& total_loss(Tape& tape, const Network<float>& network, float* gradient,
                             const Samples& samples) const override {
    BatchNode& code = network.through({depth(), depth()}, tape, tape.constant(samples.x), gradient);
    const Index k = code.value.rows() / 2;
    const Eigen::ArrayXXf centre = code.value.topRows(k);
    const Eigen::ArrayXXf log_variance = code.value.bottomRows(k);
    const Eigen::ArrayXXf jitter = (log_variance / 2).exp() * latents(samples).array();
    BatchNode& z = tape.variable<Batch<float>>(centre + jitter);
    tape.record(z, [=, &code](Batch<float>& g) {
      code.gradient->topRows(k) += g;
      code.gradient->bottomRows(k).array() += g.array() * jitter / 2;
    });
    Traced<double>& divergence =
        tape.variable<double>((centre.square() + log_variance.exp() - log_variance - 1).sum() / 2);
    tape.record(divergence, [=, &code](double g) {
      code.gradient.emplace(2 * k, centre.cols()) << centre, (log_variance.exp() - 1) / 2;
      *code.gradient *= static_cast<float>(g);
    });
    Layer last = architecture().layers()[depth() - 1];
    last.activation = Activation::linear;
    BatchNode& logits = evaluate(tape, last, network.parameters.data(), gradient,
                                 network.through({0, depth() - 1}, tape, z, gradient));
    return sum(tape, total_cross_entropy(tape, logits, samples.x), divergence);
  }
};

/// Goodfellow et al. (2014), with the non-saturating loss. Both players step at once.
class Adversarial : public GeneratorLesson {
 public:
  explicit Adversarial(const Settings& settings) : GeneratorLesson(settings, 1) {}
  std::string loss_name() const override {
    return "discriminator's cross-entropy, which is ln 4 = 1.39 if it can only guess";
  }

 private:
  /// It starts near the mean image. Random last weights would stay in its images as speckle.
  void set_up(const TrialKey& key, Network<float>& network) override {
    GeneratorLesson::set_up(key, network);
    const Layer& last = architecture().layers()[depth() - 1];
    const Eigen::ArrayXd grey = mean().array().max(0.01).min(0.99);
    last.transposed_weights(network.parameters.data()) *= 0.05F;
    last.bias(network.parameters.data()) = (grey / (1 - grey)).log().cast<float>();
  }

  Traced<double>& total_loss(Tape& tape, const Network<float>& network, float* gradient,
                             const Samples& samples) const override {
    const auto judged = [&](BatchNode& x, float label, float* judge_gradient) -> Traced<double>& {
      return total_cross_entropy(tape, network.through({depth(), depth()}, tape, x, judge_gradient),
                                 Batch<float>::Constant(1, x.value.cols(), label));
    };
    BatchNode& fake =
        network.through({0, depth()}, tape, tape.constant(latents(samples)), gradient);
    Traced<double>& of_real = judged(tape.constant(samples.x), 1, gradient);
    Traced<double>& of_judge = sum(tape, of_real, judged(tape.constant(fake.value), 0, gradient));
    return gradient == nullptr ? of_judge : sum(tape, of_judge, judged(fake, 1, nullptr));
  }
};

std::vector<Key> generator_keys(const std::string& width, const std::string& activation) {
  std::vector<Key> keys = hidden_layer_keys(width, activation);
  keys.push_back(Key::integer("latent", "20", {1, 1e4}, "The dimension of z."));
  return keys;
}

}  // namespace

Component<Lesson> vae_lesson() {
  return {{"vae", "A generator of signals in [0, 1], as the decoder of a variational autoencoder.",
           generator_keys("500", "softplus")},
          construct<Autoencoder>};
}

Component<Lesson> gan_lesson() {
  return {{"gan",
           "The same, trained against a discriminator. It needs about train.rate = 1.5e-3 and "
           "train.momentum = 0.5.",
           generator_keys("256", "leaky_relu")},
          construct<Adversarial>};
}

}  // namespace phaseline
