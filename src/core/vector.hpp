#pragma once

#include <complex>
#include <memory>
#include <span>

#include "core/buffer.hpp"
#include "core/communicator.hpp"
#include "core/random.hpp"

struct _p_Vec;  // NOLINT(bugprone-reserved-identifier): PETSc's name

namespace phaseline {

/// A complex entry is stored as two adjacent reals, under the inner product Re<u, v>.
enum class Field : std::uint8_t { real, complex };

inline Index reals_per_entry(Field field) { return field == Field::complex ? 2 : 1; }

using Complex = std::complex<double>;

/// The same reals, as entries of type double or Complex.
template <class Entry, class Real>
auto as_entries(std::span<Real> reals) {
  using Target = std::conditional_t<std::is_const_v<Real>, const Entry, Entry>;
  return std::span(reinterpret_cast<Target*>(reals.data()), reals.size_bytes() / sizeof(Entry));
}

/// Calls `work` with a double or a Complex, to choose its type of entry.
template <class Work>
decltype(auto) with_entry_type(Field field, Work work) {
  return field == Field::complex ? work(Complex{}) : work(0.0);
}

/// Where the entries of a vector live: each rank of the group holds one range, in rank order.
struct Space {
  Communicator group;
  Index size = 0;
  Range local;
  Field field = Field::real;

  static Space even(const Communicator& group, Index size, Field field = Field::real);
  /// From each rank's count. Collective.
  static Space of_counts(const Communicator& group, Index count, Field field);

  Space over(Field other) const { return {group, size, local, other}; }
  Index reals() const { return size * reals_per_entry(field); }
  Range local_reals() const {
    return {local.first * reals_per_entry(field), local.count * reals_per_entry(field)};
  }
};

/// A move-only owner of a PETSc Vec, which starts as zero. Creating one is collective.
class Vector {
 public:
  explicit Vector(Space space);

  const Space& space() const { return space_; }
  std::span<double> local() { return entries_.span(); }
  std::span<const double> local() const { return entries_.span(); }
  _p_Vec* handle() const;

  Vector clone() const;

 private:
  struct Destroy {
    void operator()(_p_Vec* handle) const;
  };

  Space space_;
  Buffer entries_;
  std::unique_ptr<_p_Vec, Destroy> handle_;
};

// All collective. The l1 and maximum norms are those of the reals.
double dot(const Vector& u, const Vector& v);
double norm(const Vector& v);
/// What relative errors divide by, so that they are absolute for a zero vector.
double norm_or_one(const Vector& v);
double distance(const Vector& u, const Vector& v);
double norm_1(const Vector& v);
double norm_max(const Vector& v);
/// Independent standard normal reals.
Vector gaussian(const Space& space, const Stream& random);
void copy(const Vector& from, Vector& to);
void set_zero(Vector& v);
void scale(double factor, Vector& v);
/// v += factor u
void axpy(double factor, const Vector& u, Vector& v);
/// w = a u + b v, where w can be u or v
void combine(double a, const Vector& u, double b, const Vector& v, Vector& w);
/// v = u + factor v
void aypx(double factor, const Vector& u, Vector& v);

}  // namespace phaseline
