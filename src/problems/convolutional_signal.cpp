#include <cmath>

#include "core/permutation.hpp"
#include "operators/convolution/convolution.hpp"
#include "operators/convolution/dictionary.hpp"
#include "problems/signal.hpp"

namespace phaseline {
namespace {

/// The model of Singh, Poczos and Ma (2017): x = R (x) D, with unit atoms and |R|_1 = k.
class ConvolutionalSignal : public DrawnSignal {
 public:
  explicit ConvolutionalSignal(const Settings& settings)
      : DrawnSignal(settings),
        settings_(settings),
        layout_(AtomLayout::of(settings, "signal")),
        spikes_(settings.integer("problem.k")),
        amplitude_(settings.text("signal.amplitude")) {
    if (spikes_ > layout_.positions() * layout_.atoms) {
      throw SettingError("problem.k", "k = {} exceeds the {} places at which an atom fits", spikes_,
                         layout_.positions() * layout_.atoms);
    }
  }

  SignalSet set() const override {
    SignalSet set = DrawnSignal::set();
    set.hull.k = std::min(set.hull.N, static_cast<double>(spikes_ * layout_.taps()));
    set.hull.radius = static_cast<double>(spikes_);
    return set;
  }

  double drawing_bytes() const override {
    return ConvolutionCosts(layout_).bytes() +
           48 * static_cast<double>(spikes_) / static_cast<double>(group_size(settings_));
  }

  Vector draw(const Space& space, const Stream& random, Index /*trial*/) const override {
    std::vector<Place> places;
    std::vector<double> values;
    for_each_spike(space.local, random.fork("places"),
                   [&, amplitudes = random.fork("amplitudes")](Place place, Index number) {
                     places.push_back(place);
                     values.push_back(amplitude(amplitudes, number));
                   });
    double sum = 0;
    for (const double value : values) sum += std::abs(value);
    sum = space.group.sum(sum);
    const std::vector<double> atoms = settings_.has("signal.dictionary")
                                          ? read_dictionary(settings_, "signal")
                                          : random_atoms(layout_, random.fork("atoms"));
    Vector x(space);
    Convolution(layout_, space)
        .synthesize(sum > 0 ? static_cast<double>(spikes_) / sum : 0,
                    {PlaceSet(layout_, space, std::move(places)), values, atoms}, x.local());
    return x;
  }

 private:
  /// The first k of a random order of all places, so that they are nested in k.
  void for_each_spike(Range own, const Stream& random, auto visit) const {
    const Index atoms = layout_.atoms;
    const Permutation order(layout_.positions() * atoms, random);
    constexpr Index chunk = 4096;
    std::vector<std::uint32_t> numbers(chunk);
    layout_.for_each_run(own, [&](Range run) {
      const Index unfit_before = run.first / layout_.columns * (layout_.width - 1);
      for (Index first = run.first * atoms; first < run.end() * atoms; first += chunk) {
        const Index count = std::min(chunk, run.end() * atoms - first);
        order.positions(first - unfit_before * atoms, std::span(numbers).first(count));
        for (Index i = 0; i < count; ++i) {
          if (numbers[i] < spikes_)
            visit(Place::at((first + i) / atoms, (first + i) % atoms), numbers[i]);
        }
      }
    });
  }

  double amplitude(const Stream& random, Index number) const {
    if (amplitude_ == "one") return 1;
    double value = 0;
    random.normal(number, {&value, 1});
    return amplitude_ == "sign" ? std::copysign(1, value) : value;
  }

  Settings settings_;
  AtomLayout layout_;
  Index spikes_;
  std::string amplitude_;
};

}  // namespace

Component<Signal> convolutional_signal() {
  return {
      {.name = "convolutional",
       .summary = "A sum of k shifted atoms of unit length, at random places. It can be an image.",
       .keys = {Key::integer("atoms", "1", {1, 1e4}, "K, the number of distinct atoms."),
                Key::integer("length", "10", {1, 1e8}, "An atom's samples along a row."),
                Key::integer("height", "", {1, 1e8}, "Its rows, in an image; by default length."),
                Key::choice("amplitude", "one", {"one", "sign", "gaussian"},
                            "Of the activations, which are scaled to an l1 norm of k."),
                Key::of(Key::Type::file, "dictionary",
                        "An array file whose atoms, or else x, replace the Gaussian atoms that "
                        "each trial draws.")},
       .facts = [](const Settings& files) { return dictionary_facts(files, "signal"); }},
      construct<ConvolutionalSignal>};
}

}  // namespace phaseline
