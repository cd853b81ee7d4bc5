#include "networks/layers.hpp"

namespace phaseline {

template <class Real>
Traced<double>& total_distance(Tape& tape, Traced<Batch<Real>>& x, const Batch<Real>& target,
                               bool squared) {
  Batch<Real>& slopes = tape.constant<Batch<Real>>(x.value - target).value;
  Traced<double>& total = tape.variable(0.0);
  for (auto difference : slopes.colwise()) {
    const Real distance = difference.norm();
    total.value += squared ? distance * distance : distance;
    difference *= squared ? 2 : 1 / std::max(distance, std::numeric_limits<Real>::min());
  }
  tape.record(total, [&x, &slopes](double g) { x.add_gradient(static_cast<Real>(g) * slopes); });
  return total;
}

template Traced<double>& total_distance(Tape&, Traced<Batch<float>>&, const Batch<float>&, bool);
template Traced<double>& total_distance(Tape&, Traced<Batch<double>>&, const Batch<double>&, bool);

Traced<double>& total_cross_entropy(Tape& tape, Traced<Batch<float>>& logits,
                                    const Batch<float>& targets) {
  Batch<float> smooth = logits.value;
  activate(Activation::softplus, smooth);
  Traced<double>& total =
      tape.variable<double>((smooth - logits.value.cwiseProduct(targets)).sum());
  tape.record(total, [&logits, targets](double g) {
    Batch<float> chances = logits.value;
    activate(Activation::sigmoid, chances);
    logits.add_gradient(static_cast<float>(g) * (chances - targets));
  });
  return total;
}

Traced<double>& sum(Tape& tape, Traced<double>& a, Traced<double>& b) {
  Traced<double>& total = tape.variable(a.value + b.value);
  tape.record(total, [&a, &b](double g) {
    a.add_gradient(g);
    b.add_gradient(g);
  });
  return total;
}

}  // namespace phaseline
