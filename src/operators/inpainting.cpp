#include "core/order_statistic.hpp"
#include "formulas/levels.hpp"
#include "operators/ensemble.hpp"
#include "operators/mask.hpp"
#include "operators/transforms/row_sample.hpp"

namespace phaseline {
namespace {

class Selection : public Operator {
 public:
  Selection(const Space& all, RowSample sample)
      : Operator(all, sample.space()), sample_(std::move(sample)) {}

  void multiply(std::span<const double> x, std::span<double> y) const override {
    Index cursor = 0;
    sample_.gather(domain().local, x.data(), 1, y, cursor);
  }
  void multiply_adjoint(std::span<const double> y, std::span<double> x) const override {
    Index cursor = 0;
    sample_.scatter(y, 1, domain().local, x.data(), cursor);
  }
  std::optional<std::vector<Index>> chosen_rows() const override {
    return std::vector<Index>(sample_.rows().begin(), sample_.rows().end());
  }

 private:
  RowSample sample_;
};

class InpaintingEnsemble : public Ensemble {
 public:
  explicit InpaintingEnsemble(const Settings& settings)
      : settings_(settings),
        is_random_(!settings.has("operator.mask") && settings.text("operator.hole") == "random") {
    require_at_most_square(settings);
  }

  OperatorTraits traits() const override {
    const double N = settings_.real("problem.N");
    return {.orthonormal_rows = true,
            .column_energy = settings_.real("problem.m") / N,
            .deterministic = !is_random_,
            .bytes = 16 * N,
            .bytes_each = settings_.has("operator.mask") ? sizeof(double) * N : 0,
            .draw_cost = 10 * N,
            .product_cost = N};
  }

  const Operator& draw(const Communicator& group, const Stream& random) override {
    const Space all = Space::even(group, settings_.integer("problem.N"));
    const Index m = settings_.integer("problem.m");
    if (is_random_) return matrix_.emplace(all, RowSample(all, m, random));
    std::vector<bool> kept(all.local.count);
    for (const Index i : largest_values(priorities(all.local), m, group)) kept[i] = true;
    return matrix_.emplace(all, RowSample(all, kept));
  }

 private:
  /// The mask, or else how far each pixel is from the middle.
  std::vector<double> priorities(Range own) const {
    if (settings_.has("operator.mask")) {
      const std::vector<double> mask = read_mask(settings_);
      return {mask.begin() + own.first, mask.begin() + own.end()};
    }
    std::vector<double> distances(own.count);
    for (Index step = settings_.integer("problem.N"); const Index side : sides_of(settings_)) {
      step /= side;
      for (Index i = 0; i < own.count; ++i) {
        const Index twice = 2 * ((own.first + i) / step % side) + 1 - side;
        distances[i] = std::max(distances[i],
                                std::abs(static_cast<double>(twice) / static_cast<double>(side)));
      }
    }
    return distances;
  }

  Settings settings_;
  bool is_random_;
  std::optional<Selection> matrix_;
};

}  // namespace

Component<Ensemble> inpainting_ensemble() {
  return {{.name = "inpainting",
           .summary = "Keeps m of the pixels.",
           .keys = {Key::choice("hole", "random", {"random", "middle"},
                                "Which are lost: scattered ones, or a box in the middle."),
                    Key::of(Key::Type::file, "mask",
                            "In place of that: an array file whose mask is 1 where it keeps. It "
                            "sets m, and is broadcast to the signal's shape or else sets that.")},
           .facts = read_mask_facts},
          construct<InpaintingEnsemble>};
}

}  // namespace phaseline
