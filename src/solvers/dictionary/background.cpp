#include "solvers/dictionary/background.hpp"

#include "operators/convolution/factor_operators.hpp"

namespace phaseline {
namespace {

Vector smoothed(const Vector& y, const AtomLayout& windows) {
  Convolution convolution(windows, y.space());
  Vector box(atom_space(convolution));
  std::ranges::fill(box.local(), 1);
  const auto cover = operator_in_activations(convolution, box);
  Vector sums(cover->domain());
  Vector total = y.clone();
  Vector count(y.space());
  std::ranges::fill(count.local(), 1);
  for (Vector* samples : {&total, &count}) {
    cover->adjoint(*samples, sums);
    cover->apply(sums, *samples);
  }
  for (Index i = 0; i < y.space().local.count; ++i) total.local()[i] /= count.local()[i];
  return total;
}

class AboveBackground : public Iteration {
 public:
  AboveBackground(const Observation& observation, const AtomLayout& windows, const auto& start)
      : background_(smoothed(observation.y, windows)), detail_(observation.y.space()) {
    combine(1, observation.y, -1, background_, detail_);
    inner_ = start(observation.with(detail_));
  }

  Progress step() override { return inner_->step(); }
  Index patience() const override { return inner_->patience(); }

  Vector estimate() override {
    Vector x = inner_->estimate();
    axpy(1, background_, x);
    return x;
  }

  void amend(Solution& solution) override {
    inner_->amend(solution);
    solution.parts.emplace("background", std::move(background_));
  }

 private:
  Vector background_;
  Vector detail_;
  std::unique_ptr<Iteration> inner_;
};

}  // namespace

std::unique_ptr<Iteration> above_background(
    const Observation& observation, const AtomLayout& windows,
    const std::function<std::unique_ptr<Iteration>(const Observation&)>& start) {
  return std::make_unique<AboveBackground>(observation, windows, start);
}

}  // namespace phaseline
