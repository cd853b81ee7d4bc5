#include "solvers/convex/active_set_fallback.hpp"
#include "solvers/l1/pivoting.hpp"
#include "solvers/l1/shrinkage.hpp"
#include "solvers/l1/splitting.hpp"

namespace phaseline {
namespace {

class BasisPursuit : public Solver {
 public:
  explicit BasisPursuit(const Settings& settings)
      : Solver(settings),
        coefficients_(coefficients_of(settings)),
        pivots_(chooses_pivoting(settings, "solver.method", "pivoting", size(),
                                 splitting_demand(size()).cost)) {}

  std::string objective() const override {
    return coefficients_ == Coefficients::nonnegative ? "min |x|_1 subject to A x = y, x >= 0"
                                                      : "min |x|_1 subject to A x = y";
  }
  std::optional<Coefficients> l1_program() const override { return coefficients_; }

  Demand demand() const override {
    Demand demand = pivots_ ? pivoting_demand(size()) : splitting_demand(size());
    demand.choices = {{"solver.method", pivots_ ? "pivoting" : "first_order"}};
    return fallback_.add_demand(demand);
  }

  std::unique_ptr<Iteration> start(const Observation& observation) const override {
    return fallback_.start(
        make_basis_pursuit(observation, coefficients_), [&](const Program& program) {
          const Observation data{program.data.A, program.data.y};
          if (pivots_) return start_pivoting(data, coefficients_, rule().tolerance);
          return start_splitting(data, coefficients_, size().A.orthonormal_rows, rule().tolerance);
        });
  }

 private:
  Coefficients coefficients_;
  bool pivots_;
  ActiveSetFallback fallback_{size(), rule()};
};

}  // namespace

Component<Solver> basis_pursuit_solver() {
  return {{"basis_pursuit", "min |x|_1 subject to A x = y.",
           StoppingRule::add_keys(
               {nonnegative_key(),
                Key::choice("method", "auto", {"auto", "pivoting", "first_order"},
                            "Pivoting is exact, and reads columns on one rank. The first-order "
                            "method needs only products. Auto chooses by a fixed cost model.")},
               "1e-8", "5e4", "the relative residual and the relative duality gap")},
          construct<BasisPursuit>};
}

}  // namespace phaseline
