#pragma once

#include <Eigen/Core>
#include <span>

#include "core/index.hpp"

// Eigen's views of this rank's arrays, for the few files that need dense linear algebra.
namespace phaseline {

using MatrixView = Eigen::Map<Eigen::MatrixXd>;
using ConstMatrixView = Eigen::Map<const Eigen::MatrixXd>;

template <class Entry>
auto view(std::span<Entry> values) {
  using Column = Eigen::Matrix<std::remove_const_t<Entry>, Eigen::Dynamic, 1>;
  return Eigen::Map<std::conditional_t<std::is_const_v<Entry>, const Column, Column>>(
      values.data(), std::ssize(values));
}

/// Eigen's own sum of an array starts at its first aligned entry, so its last bits would depend on
/// where that was allocated. That of an expression does not.
inline double total_of(std::span<const double> values) { return (view(values).array() + 0).sum(); }

/// Column-major.
inline ConstMatrixView view(std::span<const double> values, Index rows) {
  return {values.data(), rows, std::ssize(values) / rows};
}

/// The entries of a plain Eigen object, as they lie.
template <class Dense>
auto flat(Dense& dense) {
  return std::span(dense.data(), dense.size());
}

}  // namespace phaseline
