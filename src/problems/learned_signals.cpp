#include "networks/generator.hpp"
#include "networks/lipschitz.hpp"
#include "networks/stored_models.hpp"
#include "problems/signal.hpp"

namespace phaseline {
namespace {

Settings generator_facts(const Settings& files) {
  Settings facts = signal_model_facts(files, "signal.model", {"generator"});
  facts.set("problem.k", facts.at("signal.model_inputs"));
  // Rounded up, since the last bits depend on the processor, and this identifies a point.
  const double bound =
      lipschitz_bound(ModelReader(files.text("signal.model")).network().in_double());
  facts.set("signal.lipschitz", std::stod(fmt::format("{:.4g}", 1.001 * bound)));
  return facts;
}

class GeneratorSignal : public DrawnSignal {
 public:
  explicit GeneratorSignal(const Settings& settings)
      : DrawnSignal(settings),
        settings_(settings),
        latents_(static_cast<Index>(settings.real_or("problem.k", 0))),
        hidden_(settings.integer("signal.depth") - 1, settings.integer("signal.width")) {
    if (latents_ < 1)
      throw SettingError("problem.k", "generator needs k, the dimension of z, of at least 1");
    if (settings.has("signal.hidden")) hidden_ = to_sides(settings.text("signal.hidden"));
  }

  SignalSet set() const override {
    SignalSet set = DrawnSignal::set();
    if (!settings_.flag("signal.ball")) return set;
    set.latents = static_cast<double>(latents_);
    // Davidson and Szarek (2001); it fails for a layer with a probability under 4e-6.
    set.lipschitz = settings_.real_or("signal.lipschitz", 1);
    for_each_random_layer([&](double rows, double columns) {
      set.lipschitz *= 1 + (std::sqrt(columns) + 5) / std::sqrt(rows);
    });
    return set;
  }

  Vector draw(const Space& space, const Stream& random, Index /*trial*/) const override {
    if (!settings_.flag("signal.fixed") && !settings_.has("signal.model")) {
      generator_.emplace(latents_, hidden_, space, random.fork("weights"));
    } else if (!generator_) {
      generator_.emplace(fixed_generator(space));
    }
    latest_ = latents(random, {0, 1});
    return (*generator_)(latest_);
  }

  Origin origin() const override {
    return {&*generator_, {latest_.data(), latest_.data() + latents_}};
  }

  void sample(const Stream& random, Range members, std::span<double> out) const override {
    const Index N = settings_.integer("problem.N");
    if (!whole_) whole_.emplace(fixed_generator(Space::even(Communicator::self(), N)));
    MatrixView(out.data(), N, members.count) =
        whole_->forward(latents(random, members)).back().cast<double>();
  }

  double sampling_bytes() const override {
    return drawing_bytes() * static_cast<double>(group_size(settings_));
  }
  double drawing_bytes() const override {
    double weights = 4 * settings_.real_or("signal.model_parameters", 0);
    double last = 0;
    for_each_random_layer([&](double rows, double columns) { weights += last = rows * columns; });
    // With the transposes.
    return 2 * sizeof(float) * (weights - last + last / static_cast<double>(group_size(settings_)));
  }

 private:
  void for_each_random_layer(const std::function<void(double, double)>& visit) const {
    if (settings_.has("signal.model")) return;
    auto columns = static_cast<double>(latents_);
    for (const Index rows : hidden_)
      visit(static_cast<double>(rows), std::exchange(columns, static_cast<double>(rows)));
    visit(settings_.real("problem.N"), columns);
  }

  Generator fixed_generator(const Space& space) const {
    if (settings_.has("signal.model"))
      return {open_model(settings_, "signal.model").network(), space};
    return {latents_, hidden_, space, Stream(settings_.integer("seed")).fork("generator")};
  }

  Batch<float> latents(const Stream& random, Range members) const {
    Batch<float> z = normal_batch(latents_, members, random.fork("latent"));
    if (!settings_.flag("signal.ball")) return z;
    std::vector<double> depths(members.count);
    random.fork("radius").uniform(members.first, depths);
    for (Index i = 0; i < members.count; ++i)
      z.col(i) *= static_cast<float>(std::pow(depths[i], 1 / static_cast<double>(latents_)) /
                                     z.col(i).norm());
    return z;
  }

  Settings settings_;
  Index latents_;
  std::vector<Index> hidden_;
  mutable std::optional<Generator> generator_;
  mutable std::optional<Generator> whole_;
  mutable Batch<float> latest_;
};

class FlowSignal : public DrawnSignal {
 public:
  explicit FlowSignal(const Settings& settings)
      : DrawnSignal(settings),
        model_(settings, "signal.model"),
        parameters_(settings.real_or("signal.model_parameters", 0)) {
    static_cast<void>(settings.at("signal.model"));
  }

  Vector draw(const Space& space, const Stream& random, Index /*trial*/) const override {
    Vector x(space);
    view(x.local()) = model_->flow.from_latent(normal_batch(space.size, {0, 1}, random))
                          .col(0)
                          .segment(space.local.first, space.local.count)
                          .cast<double>();
    return x;
  }

  double drawing_bytes() const override { return 16 * parameters_; }

 private:
  LazyFlow model_;
  double parameters_;
};

}  // namespace

Component<Signal> generator_signal() {
  return {
      {.name = "generator",
       .summary = "G(z) for a normal z of k entries. G is a trained model, or a random ReLU "
                  "network with no biases.",
       .keys = {Key::of(Key::Type::file, "model",
                        "A trained or imported generator. It sets N and k."),
                Key::integer("depth", "2", {1, 100},
                             "The layers of a random one, whose weights have the variance 1/rows."),
                Key::integer("width", "500", {1, 1e7}, "The units of each of its hidden layers."),
                Key::of(Key::Type::layers, "hidden",
                        "In place of those two: each hidden layer's width."),
                Key::flag("fixed", "true",
                          "Keeps one random network. Samples for training and for nets always come "
                          "from that one."),
                Key::flag(
                    "ball", "false",
                    "Draws z uniformly from the unit ball, so that the range can be covered.")},
       .facts = generator_facts},
      construct<GeneratorSignal>};
}

Component<Signal> flow_signal() {
  return {{.name = "flow",
           .summary = "Samples of a trained flow.",
           .keys = {Key::of(Key::Type::file, "model", "The flow. It sets N.")},
           .facts =
               [](const Settings& files) {
                 return signal_model_facts(files, "signal.model", {"flow"});
               }},
          construct<FlowSignal>};
}

}  // namespace phaseline
