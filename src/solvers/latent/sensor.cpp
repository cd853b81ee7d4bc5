#include "solvers/latent/sensor.hpp"

namespace phaseline {

Sensor::Sensor(const Observation& observation, const Link& link)
    : A_(observation.A), y_(observation.y), link_(link), y_norm_(norm_or_one(y_)) {
  const Index m = A_.range().size;
  if (const std::span columns = A_.plain_columns(); !columns.empty())
    packed_.emplace(m, A_.domain().size, [&](Index j) { return &columns[j * m]; });
}

Batch<double> Sensor::product(const Batch<float>& x) const {
  A_.count_calls(x.cols());
  if (packed_) return packed_->times(x).cast<double>();
  Batch<double> u(A_.range().local_reals().count, x.cols());
  const Buffer in(x.rows());
  const Buffer out(u.rows());
  for (Index j = 0; j < x.cols(); ++j) {
    view(in.span()) = x.col(j).cast<double>();
    A_.multiply(in.span(), out.span());
    u.col(j) = view(out.span());
  }
  return u;
}

Batch<float> Sensor::adjoint(const Batch<double>& v) const {
  A_.count_calls(v.cols());
  if (packed_) return packed_->transposed_times(v.cast<float>());
  Batch<float> x(A_.domain().local.count, v.cols());
  const Buffer in(v.rows());
  const Buffer out(x.rows());
  for (Index j = 0; j < v.cols(); ++j) {
    view(in.span()) = v.col(j);
    A_.multiply_adjoint(in.span(), out.span());
    x.col(j) = view(out.span()).cast<float>();
  }
  return x;
}

Batch<double> Sensor::residuals(const Batch<double>& u) const {
  Batch<double> fitted(y().size(), u.cols());
  link_.apply(flat(u), A_.range().field, flat(fitted));
  return (-fitted).colwise() + y();
}

Batch<double> Sensor::slopes(const Batch<double>& u) const {
  Batch<double> out(u.rows(), u.cols());
  link_.slopes(flat(u), A_.range().field, flat(out));
  return out;
}

Batch<double> Sensor::pull_back(const Batch<double>& u, const Batch<double>& gradient) const {
  Batch<double> out = slopes(u);
  const Index shift = u.rows() > gradient.rows() ? 1 : 0;
  for (Index i = 0; i < out.size(); ++i) out.data()[i] *= -gradient.data()[i >> shift];
  return out;
}

Batch<double> Sensor::push_forward(const Batch<double>& u, Batch<double> jacobian) const {
  jacobian.array().colwise() *= slopes(u).col(0).array();
  if (u.rows() == y().size()) return jacobian;
  Batch<double> summed(y().size(), jacobian.cols());
  for (Index i = 0; i < summed.size(); ++i)
    summed.data()[i] = jacobian.data()[2 * i] + jacobian.data()[2 * i + 1];
  return summed;
}

}  // namespace phaseline
