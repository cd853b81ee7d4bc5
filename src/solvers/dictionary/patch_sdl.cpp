// Sparse dictionary learning on patches that are taken as independent samples. Stacked as rows,
// they are an image in which an atom fits only at the start of a row, so the convolutional method
// solves this as it is. Where patches overlap, their estimates are averaged (Elad and Aharon,
// 2006).
#include "solvers/dictionary/dictionary_solver.hpp"

namespace phaseline {
namespace {

/// Patches start at multiples of the strides, and last at the far edges.
struct PatchGrid {
  AtomLayout layout;
  Index row_stride;
  Index column_stride;

  Index count() const {
    const auto along = [](Index last, Index stride) { return (last + stride - 1) / stride + 1; };
    return along(layout.rows - layout.height, row_stride) *
           along(layout.columns - layout.width, column_stride);
  }
  AtomLayout stacked() const { return {count(), layout.taps(), 1, layout.taps(), layout.atoms}; }

  std::vector<Place> corners(Range positions) const {
    std::vector<Place> found;
    layout.for_each_run(positions, [&](Range run) {
      const Index row = run.first / layout.columns;
      if (row % row_stride != 0 && row + layout.height != layout.rows) return;
      for (Index position = run.first; position < run.end(); ++position) {
        const Index column = position - row * layout.columns;
        if (column % column_stride == 0 || column + layout.width == layout.columns)
          found.push_back(Place::at(position, 0));
      }
    });
    return found;
  }
};

class PatchIteration : public Iteration {
 public:
  PatchIteration(const Observation& observation, const PatchGrid& grid, DictionaryTask task)
      : layout_(grid.layout),
        signal_(observation.y.space()),
        corners_(grid.corners(signal_.local)),
        patches_(cut(observation.y)),
        inner_(start_alternation(patches_, std::move(task), observation.A)) {}

  Progress step() override { return inner_->step(); }
  Index patience() const override { return inner_->patience(); }
  void amend(Solution& solution) override { inner_->amend(solution); }

  Vector estimate() override {
    const Factors factors = inner_->factors();
    std::vector<Place> places;
    for (const auto [position, k] : factors.support.own()) {
      const Index patch = (position - patches_.space().local.first) / layout_.taps();
      places.push_back({corners_[patch].position, k});
    }
    Vector x(signal_);
    Convolution(layout_, signal_)
        .synthesize(1, {{layout_, signal_, std::move(places)}, factors.values, factors.atoms},
                    x.local());

    const AtomLayout single = layout_.with_atoms(1);
    Vector coverage(signal_);
    Convolution(single, signal_)
        .synthesize(1,
                    {{single, signal_, corners_},
                     std::vector<double>(corners_.size(), 1),
                     std::vector<double>(single.taps(), 1)},
                    coverage.local());
    for (Index i = 0; i < signal_.local.count; ++i) x.local()[i] /= coverage.local()[i];
    return x;
  }

 private:
  Vector cut(const Vector& y) const {
    const SignalWindow window(layout_, signal_, y.local());
    Vector patches(
        Space::of_counts(signal_.group, std::ssize(corners_) * layout_.taps(), Field::real));
    double* out = patches.local().data();
    for (const Place corner : corners_) {
      for (Index row = 0; row < layout_.height; ++row, out += layout_.width)
        window.read({corner.position + row * layout_.columns, layout_.width}, out);
    }
    return patches;
  }

  AtomLayout layout_;
  Space signal_;
  std::vector<Place> corners_;
  Vector patches_;
  std::unique_ptr<FactorIteration> inner_;
};

class PatchSdl : public DictionarySolver {
 public:
  explicit PatchSdl(const Settings& settings)
      : DictionarySolver(settings), grid_{layout_, layout_.height, layout_.width} {
    if (settings.has("solver.stride")) {
      const Index stride = settings.integer("solver.stride");
      if (stride > std::max(layout_.height, layout_.width))
        throw SettingError("solver.stride", "patches so far apart would leave gaps");
      grid_ = {layout_, std::min(stride, layout_.height), std::min(stride, layout_.width)};
    }
    constexpr Index most = 2147483647;
    if (grid_.count() > most / layout_.taps()) {
      throw SettingError("solver.stride", "{} patches of {} samples exceed {} in all",
                         grid_.count(), layout_.taps(), most);
    }
  }

  std::string objective() const override { return program("patches of y - D R"); }

 private:
  Demand method_demand() const override {
    Demand demand = alternation_demand(grid_.stacked());
    demand.bytes +=
        size().vectors(3, 0) + sizeof(double) * static_cast<double>(grid_.stacked().size());
    demand.bytes_each += ConvolutionCosts(layout_).bytes();
    return demand;
  }

  std::unique_ptr<Iteration> start_method(const Observation& observation) const override {
    DictionaryTask stacked = task(grid_.stacked());
    stacked.keeps_activations = false;
    return std::make_unique<PatchIteration>(observation, grid_, std::move(stacked));
  }

  PatchGrid grid_;
};

}  // namespace

Component<Solver> patch_sdl_solver() {
  return {DictionarySolver::declaration(
              "patch_sdl",
              "Sparse dictionary learning on patches of y, each of an atom's size and coded alone.",
              "2*length",
              {Key::integer("stride", "", {1, 1e8},
                            "From one patch to the next; by default they do not overlap.")}),
          construct<PatchSdl>};
}

}  // namespace phaseline
