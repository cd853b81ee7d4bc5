#include <lapacke.h>
#include <numbers>

#include "experiments/learning/distribution_lesson.hpp"
#include "formulas/levels.hpp"
#include "networks/flow.hpp"
#include "networks/generator.hpp"

namespace phaseline {
namespace {

/// Maximum likelihood, on samples that are spread over their quantisation cells.
class FlowLesson : public DistributionLesson {
 public:
  FlowLesson(const Settings& settings, Architecture architecture, bool iterative)
      : DistributionLesson(settings, std::move(architecture), iterative),
        margin_(settings.real_or("network.margin", 0)),
        cell_(settings.integer("network.levels") > 1 ? 1 / (settings.real("network.levels") - 1)
                                                     : 0),
        smoothing_(settings.real("network.smoothing")) {
    if (margin_ > 0) require_unit_range("network.margin");
  }

  std::string loss_name() const override { return "number of bits per dimension"; }
  ModelRecord record() const override {
    return {.kind = "flow", .used_layers = std::ssize(architecture().layers())};
  }

 protected:
  /// The variance that training adds to each entry.
  double added_variance() const { return cell_ * cell_ / 12 + smoothing_ * smoothing_; }

  Batch<float> spread(const Samples& samples, bool smooths) const {
    Batch<double> offsets(samples.x.rows(), samples.x.cols());
    samples.random.fork("cells").uniform(samples.members.first * offsets.rows(), flat(offsets));
    Batch<float> x = samples.x + (cell_ * (offsets.array() - 0.5)).matrix().cast<float>();
    if (smooths && smoothing_ > 0)
      x += static_cast<float>(smoothing_) * normal_batch(x.rows(), samples.members, samples.random);
    return x;
  }

  const Flow<float>& flow_of(const Network<float>& network) const {
    if (&network != network_) flow_.emplace(*(network_ = &network), margin_);
    return *flow_;
  }

 private:
  Traced<double>& total_loss(Tape& tape, const Network<float>& network, float* gradient,
                             const Samples& samples) const override {
    Flow<float>::Volume& volume = tape.constant(Flow<float>::Volume{}).value;
    Traced<Batch<float>>& z = flow_of(network).to_latent(
        tape, tape.constant(spread(samples, gradient != nullptr)), volume, gradient);
    const double per_nat = 1 / (std::numbers::ln2 * static_cast<double>(z.value.rows()));
    Traced<double>& bits = tape.variable(
        (per_nat * Flow<float>::energy(z.value, volume) - (cell_ > 0 ? std::log2(cell_) : 0))
            .sum());
    tape.record(bits, [&z, &volume, per_nat](double g) {
      volume.slope = -g * per_nat;
      z.add_gradient(static_cast<float>(g * per_nat) * z.value);
    });
    return bits;
  }

  double margin_;
  double cell_;
  double smoothing_;
  mutable const Network<float>* network_ = nullptr;
  mutable std::optional<Flow<float>> flow_;
};

class RealNvp : public FlowLesson {
 public:
  explicit RealNvp(const Settings& settings) : FlowLesson(settings, design(settings), true) {}

 private:
  static Architecture design(const Settings& settings) {
    if (settings.integer("problem.N") < 2)
      throw SettingError("problem.N", "couplings need at least two entries");
    return realnvp_architecture(sides_of(settings), settings.integer("network.couplings"),
                                settings.integer("network.width"),
                                activation_named(settings.text("network.activation")));
  }

  /// It starts as the map that gives each entry a mean of 0 and a variance of 1.
  void set_up(const TrialKey& key, Network<float>& network) override {
    FlowLesson::set_up(key, network);
    const std::vector<Layer>& layers = architecture().layers();
    for (std::size_t first = 0; first < layers.size(); first += layers_per_coupling) {
      for (const Layer& layer : {layers[first], layers[first + layers_per_coupling - 1]})
        layer.transposed_weights(network.parameters.data()).setZero();
    }
    constexpr Index count = 1024;
    const Batch<float> x =
        flow_of(network).front_end(spread(samples("training", {0, count}), true));
    const Eigen::ArrayXf centre = x.rowwise().mean();
    const Eigen::ArrayXf variances = (x.array().colwise() - centre).square().rowwise().mean();
    // An entry that is seldom on may have been off in all of these.
    const Eigen::ArrayXf factors = (variances + 0.03F * variances.mean() + 1e-30F).rsqrt();
    layers[0].transposed_weights(network.parameters.data()) = factors.log().transpose();
    layers[0].bias(network.parameters.data()) = -centre * factors;
  }
};

/// A normal distribution with the mean and the covariance of the training set.
class AffineFlow : public FlowLesson {
 public:
  explicit AffineFlow(const Settings& settings) : FlowLesson(settings, design(settings), false) {}

 private:
  static Architecture design(const Settings& settings) {
    constexpr Index most = 1 << 14;
    const Index N = settings.integer("problem.N");
    if (N > most)
      throw SettingError("problem.N", "an affine flow can have at most {} entries", most);
    Architecture architecture;
    architecture.add_layer(N, N, Activation::linear);
    return architecture;
  }

  void set_up(const TrialKey& key, Network<float>& network) override {
    FlowLesson::set_up(key, network);
    const Index N = mean().size();
    Batch<double> matrix = Batch<double>::Zero(N, N);
    const Index count = survey(100'000, [&](const Batch<double>& x) {
      matrix.selfadjointView<Eigen::Lower>().rankUpdate(x.colwise() - mean());
    });
    group().sum(flat(matrix));
    matrix /= static_cast<double>(count);
    matrix.diagonal().array() += added_variance();
    const auto side = static_cast<lapack_int>(N);
    if (LAPACKE_dpotrf(LAPACK_COL_MAJOR, 'L', side, matrix.data(), side) != 0 ||
        LAPACKE_dtrtri(LAPACK_COL_MAJOR, 'L', 'N', side, matrix.data(), side) != 0)
      throw Error("the signals' covariance is singular; set network.smoothing");
    const Layer& layer = architecture().layers().front();
    layer.transposed_weights(network.parameters.data()) = matrix.transpose().cast<float>();
    layer.bias(network.parameters.data()) = (-matrix * mean()).cast<float>();
  }
};

std::vector<Key> with_spreading_keys(std::vector<Key> keys) {
  keys.push_back(Key::integer("levels", "256", {0, 1e9},
                              "The grey levels from 0 to 1, between which samples are spread; 0 "
                              "for data that are not quantised."));
  keys.push_back(Key::real(
      "smoothing", "0", {0, 1e100},
      "The deviation of normal noise on the training samples, which makes the density smoother."));
  return keys;
}

}  // namespace

Component<Lesson> flow_lesson() {
  return {{"flow",
           "RealNVP: affine couplings and activation normalisation after a logit. An image with "
           "even sides gets convolutions.",
           with_spreading_keys(
               {Key::integer("couplings", "12", {1, 1000}, "Each changes half of the entries."),
                Key::integer("width", "32", {1, 1e5},
                             "The channels or units of a coupling's two hidden layers; twice that "
                             "on coarse blocks."),
                activation_key("activation", "relu", "Of those layers."),
                Key::real("margin", "0.05", {0, 0.5, false, true},
                          "The logit is that of margin + (1 - 2 margin) x; 0 for no logit.")})},
          construct<RealNvp>};
}

Component<Lesson> affine_lesson() {
  return {{"affine",
           "The flow of a normal distribution with full covariance, which is fitted in closed form "
           "and takes no steps.",
           with_spreading_keys({})},
          construct<AffineFlow>};
}

}  // namespace phaseline
