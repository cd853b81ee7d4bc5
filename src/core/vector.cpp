#include "core/vector.hpp"

#include <petscvec.h>

#include <cmath>
#include <numeric>

#include "core/errors.hpp"

namespace phaseline {
namespace {

double petsc_norm(const Vector& v, NormType type) {
  double value = 0;
  check_petsc(VecNorm(v.handle(), type, &value));
  return value;
}

}  // namespace

Space Space::even(const Communicator& group, Index size, Field field) {
  return {group, size, even_share(size, group.rank(), group.size()), field};
}

Space Space::of_counts(const Communicator& group, Index count, Field field) {
  const std::vector<Index> counts = group.all_gather(count);
  return {group,
          std::reduce(counts.begin(), counts.end()),
          {std::reduce(counts.begin(), counts.begin() + group.rank()), count},
          field};
}

Vector::Vector(Space space) : space_(std::move(space)), entries_(space_.local_reals().count) {
  MPI_Comm group = space_.group.handle();
  const auto local = static_cast<PetscInt>(entries_.size());
  Vec created = nullptr;
  check_petsc(space_.group.size() == 1
                  ? VecCreateSeqWithArray(group, 1, local, entries_.data(), &created)
                  : VecCreateMPIWithArray(group, 1, local, static_cast<PetscInt>(space_.reals()),
                                          entries_.data(), &created));
  handle_.reset(created);
}

void Vector::Destroy::operator()(Vec handle) const { VecDestroy(&handle); }

Vec Vector::handle() const {
  // PETSc caches norms until it sees a write, and it does not see those made through local().
  double* entries = nullptr;
  check_petsc(VecGetArray(handle_.get(), &entries));
  check_petsc(VecRestoreArray(handle_.get(), &entries));
  return handle_.get();
}

Vector Vector::clone() const {
  Vector twin(space_);
  copy(*this, twin);
  return twin;
}

double dot(const Vector& u, const Vector& v) {
  double value = 0;
  check_petsc(VecDot(u.handle(), v.handle(), &value));
  return value;
}

double norm(const Vector& v) { return std::sqrt(dot(v, v)); }
double norm_or_one(const Vector& v) {
  const double size = norm(v);
  return size > 0 ? size : 1;
}

double distance(const Vector& u, const Vector& v) {
  const std::span first = u.local();
  const std::span second = v.local();
  double squares = 0;
#pragma omp simd reduction(+ : squares)
  for (std::size_t i = 0; i < first.size(); ++i)
    squares += (first[i] - second[i]) * (first[i] - second[i]);
  return std::sqrt(u.space().group.sum(squares));
}

double norm_1(const Vector& v) { return petsc_norm(v, NORM_1); }
double norm_max(const Vector& v) { return petsc_norm(v, NORM_INFINITY); }

Vector gaussian(const Space& space, const Stream& random) {
  Vector v(space);
  random.normal(space.local_reals().first, v.local());
  return v;
}

void copy(const Vector& from, Vector& to) { check_petsc(VecCopy(from.handle(), to.handle())); }
void set_zero(Vector& v) { std::ranges::fill(v.local(), 0); }
void scale(double factor, Vector& v) { check_petsc(VecScale(v.handle(), factor)); }

void combine(double a, const Vector& u, double b, const Vector& v, Vector& w) {
  const double* first = u.local().data();
  const double* second = v.local().data();
  const std::span sum = w.local();
#pragma omp simd
  for (std::size_t i = 0; i < sum.size(); ++i) sum[i] = a * first[i] + b * second[i];
}

void aypx(double factor, const Vector& u, Vector& v) {
  check_petsc(VecAYPX(v.handle(), factor, u.handle()));
}

void axpy(double factor, const Vector& u, Vector& v) {
  check_petsc(VecAXPY(v.handle(), factor, u.handle()));
}

}  // namespace phaseline
