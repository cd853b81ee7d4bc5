#pragma once

#include <exception>
#include <optional>
#include <span>
#include <vector>

#include "core/vector.hpp"

struct _p_Mat;  // NOLINT(bugprone-reserved-identifier): PETSc's name

namespace phaseline {

/// Thrown by an operator that can answer only so many products.
struct OutOfProducts : std::exception {
  const char* what() const noexcept override { return "operator.max_products is used up"; }
};

/// A linear map with its adjoint, as a PETSc Mat. Creating and applying one is collective.
/// Every product first checks for a stop, so no loop over products needs to.
class Operator {
 public:
  Operator(const Operator&) = delete;
  Operator& operator=(const Operator&) = delete;
  virtual ~Operator();

  const Space& domain() const { return domain_; }
  const Space& range() const { return range_; }
  _p_Mat* handle() const { return handle_; }

  /// y = A x
  void apply(const Vector& x, Vector& y) const;
  /// x = A' y
  void adjoint(const Vector& y, Vector& x) const;
  /// Products so far, in either direction.
  Index calls() const { return calls_; }
  void count_calls(Index bare_products) const { calls_ += bare_products; }

  /// This rank's columns, column-major, in the range's field. An operator that does not store them
  /// computes them into `scratch`, one product a row.
  virtual std::span<const double> columns(Buffer& scratch) const;
  /// The columns, if they are stored, real and all on this rank; else empty.
  virtual std::span<const double> plain_columns() const { return {}; }
  /// If the rows are chosen from a square matrix: which ones this rank has.
  virtual std::optional<std::vector<Index>> chosen_rows() const { return std::nullopt; }

  // The bare products on this rank's reals, for operators that are built on this one.
  virtual void multiply(std::span<const double> x, std::span<double> y) const = 0;
  virtual void multiply_adjoint(std::span<const double> y, std::span<double> x) const = 0;

  /// `multiply` for `count` vectors that follow each other.
  virtual void multiply_each(std::span<const double> x, std::span<double> y, Index count) const;

  /// For a PETSc call that multiplies by handle(): rethrows what a product threw inside it.
  void check(int code) const;

 protected:
  Operator(Space domain, Space range);

 private:
  struct Shell;

  Space domain_;
  Space range_;
  _p_Mat* handle_ = nullptr;
  mutable Index calls_ = 0;
  mutable std::exception_ptr failure_;  // carried past PETSc's C frames
};

}  // namespace phaseline
