#include "formulas/barrier.hpp"
#include "problems/signal.hpp"

namespace phaseline {
namespace {

class BarrierSignal : public DrawnSignal {
 public:
  explicit BarrierSignal(const Settings& settings)
      : DrawnSignal(settings),
        entry_(1 / (barrier_entry(settings) + std::exp2(-settings.real("signal.bits") - 1))) {}

  Vector draw(const Space& space, const Stream& /*random*/, Index trial) const override {
    Vector x(space);
    if (space.local.contains(trial % 2)) x.local()[trial % 2 - space.local.first] = entry_;
    return x;
  }

 private:
  double entry_;
};

}  // namespace

Component<Signal> barrier_signal() {
  return {{"barrier",
           "In turns, the minimisers for the two matrices that agree with the operator barrier to "
           "so many bits.",
           {Key::integer("bits", "30", {1, 1000}, "The bits of A that a method reads.")}},
          construct<BarrierSignal>};
}

}  // namespace phaseline
