#include "operators/operator.hpp"

#include <petscmat.h>

#include <cmath>
#include <utility>

#include "core/errors.hpp"
#include "core/stop.hpp"

namespace phaseline {

struct Operator::Shell {
  template <auto Product>
  static PetscErrorCode multiply(Mat shell, Vec in, Vec out) {
    const Operator* self = nullptr;
    const double* source = nullptr;
    double* target = nullptr;
    PetscInt source_size = 0;
    PetscInt target_size = 0;
    PetscFunctionBeginUser;
    PetscCall(MatShellGetContext(shell, static_cast<void*>(&self)));
    PetscCall(VecGetLocalSize(in, &source_size));
    PetscCall(VecGetLocalSize(out, &target_size));
    PetscCall(VecGetArrayRead(in, &source));
    PetscCall(VecGetArray(out, &target));
    // An error code would leave PETSc's vectors locked; NaN makes its solvers end in good order.
    const auto defer_exception = [&] {
      if (!self->failure_) self->failure_ = std::current_exception();
      std::fill_n(target, target_size, std::nan(""));
    };
    bool ranks_may_differ = false;
    try {
      throw_if_stopped(self->domain_.group);
      (self->*Product)(std::span(source, source_size), std::span(target, target_size));
      ++self->calls_;
    } catch (const Stopped&) {
      defer_exception();
    } catch (const OutOfProducts&) {
      defer_exception();
    } catch (...) {
      defer_exception();
      ranks_may_differ = self->domain_.group.size() > 1;
    }
    PetscCall(VecRestoreArray(out, &target));
    PetscCall(VecRestoreArrayRead(in, &source));
    // The other ranks may be waiting inside the product. KSP's next reduction would then deadlock,
    // so this rank returns to GroupGuard without any further collective call.
    PetscFunctionReturn(ranks_may_differ ? PETSC_ERR_USER : PetscErrorCode{});
  }
};

Operator::Operator(Space domain, Space range)
    : domain_(std::move(domain)), range_(std::move(range)) {
  check_petsc(MatCreateShell(
      domain_.group.handle(), static_cast<PetscInt>(range_.local_reals().count),
      static_cast<PetscInt>(domain_.local_reals().count), static_cast<PetscInt>(range_.reals()),
      static_cast<PetscInt>(domain_.reals()), this, &handle_));
  const auto provide = [this](MatOperation operation, PetscErrorCode (*function)(Mat, Vec, Vec)) {
    check_petsc(MatShellSetOperation(handle_, operation, reinterpret_cast<void (*)()>(function)));
  };
  provide(MATOP_MULT, Shell::multiply<&Operator::multiply>);
  provide(MATOP_MULT_TRANSPOSE, Shell::multiply<&Operator::multiply_adjoint>);
}

Operator::~Operator() { MatDestroy(&handle_); }

void Operator::check(int code) const {
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  check_petsc(code);
}

void Operator::apply(const Vector& x, Vector& y) const {
  check(MatMult(handle_, x.handle(), y.handle()));
}

void Operator::adjoint(const Vector& y, Vector& x) const {
  check(MatMultTranspose(handle_, y.handle(), x.handle()));
}

void Operator::multiply_each(std::span<const double> x, std::span<double> y, Index count) const {
  const Index N = domain_.local_reals().count;
  const Index m = range_.local_reals().count;
  for (Index i = 0; i < count; ++i) multiply(x.subspan(i * N, N), y.subspan(i * m, m));
}

std::span<const double> Operator::columns(Buffer& scratch) const {
  // Row by row, since the adjoint leaves each rank with its own columns' entries.
  const Index rows = range_.reals();
  const Index width = reals_per_entry(domain_.field);
  scratch = Buffer(rows * domain_.local.count);
  const Buffer unit(range_.local_reals().count);
  const Buffer row(domain_.local_reals().count);
  for (Index i = 0; i < rows; ++i) {
    throw_if_stopped(domain_.group);
    const Index own = i - range_.local_reals().first;
    std::ranges::fill(unit.span(), 0);
    if (own >= 0 && own < unit.size()) unit.data()[own] = 1;
    multiply_adjoint(unit.span(), row.span());
    for (Index j = 0; j < domain_.local.count; ++j)
      scratch.data()[j * rows + i] = row.data()[j * width];
  }
  return scratch.span();
}

}  // namespace phaseline
