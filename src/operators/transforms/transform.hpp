#pragma once

#include <vector>

#include "operators/transforms/column_exchange.hpp"
#include "operators/transforms/line_transform.hpp"

namespace phaseline {

/// An N by N transform across a group, in two stages with an exchange between them. Its output
/// comes a line at a time and is never put back in natural order, which saves the transposition
/// that costs most. The order of the lines does not depend on the group.
class Transform {
 public:
  /// Receives or fills the outputs `slots`, numbered in the transform's own order.
  using Visit = std::function<void(Range slots, double* values)>;

  virtual ~Transform() = default;

  const Space& domain() const { return domain_; }
  /// The outputs that this rank sees.
  Range local_slots() const;
  /// The transform is orthogonal once divided by this.
  virtual double gain() const = 0;
  /// An output's place in natural order.
  virtual Index natural_index(Index slot) const = 0;

  // Collective.
  void forward(std::span<const double> x, const Visit& visit) const;
  void adjoint(const Visit& fill, std::span<double> x) const;

 protected:
  /// The matrix between the stages, whose columns the second stage transforms.
  struct Middle {
    Index rows;
    Index columns;
    Field field;
  };
  /// x is split between ranks as the rows of a matrix with `x_rows` rows.
  Transform(const Communicator& group, Index size, Field field, Index x_rows, Middle middle);

  /// By its global number; it must be one of this rank's.
  double* middle_row(Index row) const;
  Range middle_rows() const { return exchange_.local_rows(); }

  virtual void first_stage(const double* x) const = 0;
  virtual void first_stage_adjoint(double* x) const = 0;
  /// Each may use up its input.
  virtual void second_stage(Index column, double* in, double* out) const = 0;
  virtual void second_stage_adjoint(Index column, double* in, double* out) const = 0;
  /// Also for one past the last column.
  virtual Index first_slot(Index column) const { return column * middle_.rows; }

 private:
  Range slots_of(Range columns) const;

  Space domain_;
  Middle middle_;
  Index stride_;
  ColumnExchange exchange_;
  Buffer work_;
  Buffer line_;
};

using LineFactory = std::unique_ptr<LineTransform> (*)(Index length);

/// The same line transform along each of two or three sides of a row-major array.
std::unique_ptr<Transform> separable_transform(const Communicator& group,
                                               const std::vector<Index>& sides, Field field,
                                               LineFactory line);
/// The DFT of length rows times columns.
std::unique_ptr<Transform> long_fourier(const Communicator& group, Index rows, Index columns);
/// The DCT-II of length rows times columns, for even `columns`.
std::unique_ptr<Transform> long_cosine(const Communicator& group, Index rows, Index columns);

}  // namespace phaseline
