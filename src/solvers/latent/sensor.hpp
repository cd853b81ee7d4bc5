#pragma once

#include "networks/packed_matrix.hpp"
#include "problems/measurement.hpp"
#include "problems/observation.hpp"

namespace phaseline {

/// A and the link, on batches of this rank's entries of x. Collective.
class Sensor {
 public:
  Sensor(const Observation& observation, const Link& link);

  const Communicator& group() const { return A_.domain().group; }
  const Operator& A() const { return A_; }
  Eigen::Map<const Eigen::VectorXd> y() const { return view(y_.local()); }

  Batch<double> product(const Batch<float>& x) const;
  Batch<float> adjoint(const Batch<double>& v) const;
  /// y - link(u)
  Batch<double> residuals(const Batch<double>& u) const;
  /// From the gradient of those to that of u.
  Batch<double> pull_back(const Batch<double>& u, const Batch<double>& gradient) const;
  /// From the Jacobian of one u to that of link(u).
  Batch<double> push_forward(const Batch<double>& u, Batch<double> jacobian) const;
  /// |residuals| / |y| from their squared norm; absolute for y = 0.
  double misfit(double squares) const { return std::sqrt(squares) / y_norm_; }

 private:
  Batch<double> slopes(const Batch<double>& u) const;

  const Operator& A_;
  const Vector& y_;
  const Link& link_;
  double y_norm_;
  /// A copy of plain columns.
  std::optional<PackedMatrix> packed_;
};

}  // namespace phaseline
