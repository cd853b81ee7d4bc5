// The iteration of Singh, Poczos and Ma (2017), on |y - R (x) D|^2, from random atoms and R = 0.
#include "core/dense.hpp"
#include "operators/convolution/dictionary.hpp"
#include "operators/convolution/factor_operators.hpp"
#include "solvers/convex/l1_norm.hpp"
#include "solvers/dictionary/methods.hpp"

namespace phaseline {
namespace {

class Plain : public Iteration {
 public:
  Plain(const Observation& observation, DictionaryTask task, double step, Index steps,
        const Stream& random)
      : data_(observation),
        task_(std::move(task)),
        step_(step),
        steps_(steps),
        convolution_(task_.layout, data_.y.space()),
        D_(atom_space(convolution_)),
        R_(activation_space(convolution_)) {
    if (task_.atoms.empty()) task_.atoms = random_atoms(task_.layout, random);
    std::copy_n(task_.atoms.begin() + D_.space().local.first, D_.local().size(),
                D_.local().begin());
    update_residual();
  }

  Progress step() override {
    const double length = 2 * step_ / std::sqrt(++taken_);
    if (task_.learns) {
      in_D_->adjoint(residual_, D_descent_);
      axpy(length, D_descent_, D_);
      const Index taps = task_.layout.taps();
      for (Index first = 0; first < D_.space().local.count; first += taps) {
        auto atom = view(D_.local().subspan(first, taps));
        atom /= std::max(atom.norm(), 1.0);
      }
      update_residual();
    }
    in_R_->adjoint(residual_, R_descent_);
    axpy(length, R_descent_, R_);
    l1_.project(task_.sparsity.radius, R_);
    update_residual();
    data_.A.count_calls(1);
    const double misfit = norm(residual_);
    return {.residual = misfit > 0 ? misfit / std::max(y_norm_, misfit) : misfit,
            .finished = taken_ == steps_};
  }

  Vector estimate() override {
    Vector x(data_.y.space());
    in_R_->apply(R_, x);
    return x;
  }

  void amend(Solution& solution) override {
    solution.parts.emplace("atoms", std::move(D_));
    solution.parts.emplace("activations", std::move(R_));
  }

 private:
  void update_residual() {
    in_R_->apply(R_, residual_);
    aypx(-1, data_.y, residual_);
  }

  Observation data_;
  DictionaryTask task_;
  double step_;
  Index steps_;
  Index taken_ = 0;
  double y_norm_ = norm(data_.y);
  Convolution convolution_;
  Vector D_;
  Vector R_;
  Vector D_descent_{D_.space()};
  Vector R_descent_{R_.space()};
  Vector residual_{data_.y.space()};
  L1Norm l1_{R_.space(),
             task_.sparsity.nonnegative ? Coefficients::nonnegative : Coefficients::real,
             1,
             {}};
  std::unique_ptr<Operator> in_R_ = operator_in_activations(convolution_, D_);
  std::unique_ptr<Operator> in_D_ = operator_in_atoms(convolution_, R_);
};

}  // namespace

std::unique_ptr<Iteration> start_plain(const Observation& observation, DictionaryTask task,
                                       double step, Index steps, const Stream& random) {
  return std::make_unique<Plain>(observation, std::move(task), step, steps, random);
}

}  // namespace phaseline
