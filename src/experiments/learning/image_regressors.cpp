#include "experiments/learning/regression.hpp"
#include "operators/wavelets/wavelet.hpp"
#include "operators/whole_matrix.hpp"

namespace phaseline {
namespace {

/// After Zhu, Liu, Cauley, Rosen and Rosen (2018).
Architecture automap_design(const Settings& settings, Index inputs, Index outputs) {
  const std::vector<Index> sides = sides_of(settings);
  if (sides.size() != 2)
    throw SettingError("network.name", "automap needs a problem.shape of two sides");
  const Index kernel = settings.integer("network.kernel");
  if (kernel % 2 == 0) throw SettingError("network.kernel", "it must be odd");
  const Index channels = settings.integer("network.channels");
  const Index reals = outputs / (sides[0] * sides[1]);
  const Wiring gathering{Wiring::Kind::gathering, kernel, sides[0], sides[1]};
  Architecture architecture;
  architecture.add_stack(inputs, {outputs}, outputs, Activation::tanh, Activation::tanh);
  architecture.add_layer(kernel * kernel * reals, channels, Activation::relu, gathering);
  architecture.add_layer(kernel * kernel * channels, channels, Activation::relu, gathering);
  architecture.add_layer(channels, (kernel + 2) * (kernel + 2) * reals, Activation::linear,
                         {Wiring::Kind::spreading, kernel + 2, sides[0], sides[1]});
  return architecture;
}

/// Gregor and LeCun (2010), with a learned synthesis at its end.
Architecture lista_design(const Settings& settings, Index inputs, Index outputs) {
  const Index codes = has_wavelet(settings) ? Levels(settings).padded_size() *
                                                  (outputs / settings.integer("problem.N"))
                                            : outputs;
  Architecture architecture;
  architecture.add_layer(inputs, codes, Activation::linear);
  architecture.add_layer(codes, codes, Activation::linear,
                         {Wiring::Kind::shrinking, settings.integer("network.steps")});
  architecture.add_layer(codes, outputs, Activation::linear);
  return architecture;
}

class Lista : public Regression {
 public:
  explicit Lista(const Settings& settings) : Regression(settings, lista_design, true) {
    if (problem().data_field() != problem().operator_traits().field ||
        settings.text("link.name") == "magnitude")
      throw SettingError("link.name", "lista starts from A'y, which needs the signs of A x");
  }

 private:
  /// It starts as ISTA.
  void set_up(const TrialKey& key, Network<float>& network) override {
    Regression::set_up(key, network);
    const std::vector<Layer>& layers = architecture().layers();
    const Index codes = layers[1].inputs;
    Batch<double> synthesis = Batch<double>::Identity(layers[2].outputs, codes);
    if (has_wavelet(settings())) {
      const std::vector<double> entries = whole_real_matrix(Wavelet(settings(), A().domain()));
      synthesis = view(std::span(entries), synthesis.rows());
    }
    const std::vector<double> entries = whole_real_matrix(A());
    Batch<double> B = view(std::span(entries), layers[0].inputs) * synthesis;
    const double gain = spectral_norm(B);
    B /= gain;
    float* parameters = network.parameters.data();
    layers[0].transposed_weights(parameters) = (scales().y / (scales().x * gain) * B).cast<float>();
    layers[1].transposed_weights(parameters) =
        (Batch<double>::Identity(codes, codes) - B.transpose() * B).cast<float>();
    layers[1]
        .bias(parameters)
        .setConstant(static_cast<float>(settings().real("network.threshold")));
    layers[2].transposed_weights(parameters) = synthesis.transpose().cast<float>();
  }
};

}  // namespace

Component<Lesson> automap_lesson() {
  return {regressor_declaration(
              "automap",
              "Two dense tanh layers from y to an image, two convolutions, and a transposed one.",
              {Key::integer("channels", "8", {1, 1024}, "Of the convolutions."),
               Key::integer("kernel", "5", {1, 31}, "Their side; that of the last is 2 more.")}),
          [](const Settings& settings) {
            return std::make_unique<Regression>(settings, automap_design, true);
          }};
}

Component<Lesson> lista_lesson() {
  return {regressor_declaration(
              "lista",
              "Learned ISTA, which starts as ISTA in problem.wavelet, and learns its matrices and "
              "thresholds.",
              {Key::integer("steps", "8", {1, 1000},
                            "The iterations that it unrolls, which share their parameters."),
               Key::real("threshold", "0.05", {0, 1e3, true},
                         "At the start, over the signals' root mean square.")}),
          construct<Lista>};
}

}  // namespace phaseline
