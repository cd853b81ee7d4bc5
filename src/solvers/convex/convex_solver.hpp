#pragma once

#include "formulas/levels.hpp"
#include "problems/measurement.hpp"
#include "solvers/convex/active_set_fallback.hpp"
#include "solvers/convex/preconditioning.hpp"

namespace phaseline {

/// What the convex solvers share: the keys that state a program.
class ConvexSolver : public Solver {
 public:
  /// `form` serves a solver without the key `program`.
  explicit ConvexSolver(const Settings& settings, Form form = Form::lasso);

  /// Those of these programs, after the solver's `own`.
  static std::vector<Key> keys(const std::vector<std::string>& programs, std::vector<Key> own = {});
  static Component<Solver> component(Declaration declaration,
                                     std::function<std::unique_ptr<Solver>(const Settings&)> make);

  std::string objective() const override;
  std::optional<Coefficients> l1_limit() const override;
  std::optional<double> allowed_misfit(double y_norm) const override;
  Demand demand() const override;
  void prepare() override;

 protected:
  Program program(const Observation& observation) const {
    return program(observation.A, observation.y);
  }
  /// Calls `start` with the program: on the observation's tape, if it has one.
  std::unique_ptr<Iteration> start_differentiably(const Observation& observation,
                                                  auto start) const {
    if (!is_differentiable(observation)) return start(program(observation));
    return start(program(observation.A, *observation.traced));
  }
  /// Starts `method` on the program, so that it ends at the optimum: see `ActiveSetFallback`.
  std::unique_ptr<Iteration> start_with_fallback(const Observation& observation,
                                                 const ProgramMethod& method) const {
    return fallback_.start(program(observation), method);
  }
  /// Starts `method` on the observation's tape if it has one, and otherwise with preconditioning
  /// and the fallback.
  std::unique_ptr<Iteration> start_first_order(const Observation& observation, auto method) const {
    if (is_differentiable(observation)) return start_differentiably(observation, method);
    return start_with_fallback(observation, [&](const Program& program) {
      return start_preconditioned(program, size().A, method);
    });
  }
  const ActiveSetFallback& get_fallback() const { return fallback_; }
  /// At least |A|.
  double operator_norm(const Operator& A) const;
  bool is_plain_basis_pursuit() const;
  /// Work on columns takes no products, so it would slip past a budget of them.
  bool can_use_columns() const {
    return size().has_plain_columns() && block_ == 1 && std::isinf(rule().max_calls);
  }
  Coefficients coefficients() const { return coefficients_; }

 private:
  template <class V>
  ProgramOn<V> program(const Operator& A, const V& y) const;
  std::span<const double> weights_on(const Space& space) const;
  bool is_differentiable(const Observation& observation) const {
    return observation.traced != nullptr && block_ == 1 && !has_zero_weights_;
  }
  bool is_weighted() const { return levels_ || settings_.has("solver.weights"); }

  Settings settings_;
  Form form_;
  Coefficients coefficients_;
  Index block_;
  NoiseLevel misfit_;
  /// Set if the weights go by level.
  std::optional<Levels> levels_;
  /// All of a file's, or this rank's of the levels'.
  mutable std::vector<double> weights_;
  bool has_zero_weights_ = false;
  ActiveSetFallback fallback_{size(), rule()};
};

Key level_weights_key(std::string fallback);

/// The key `epsilon`, and the misfit that it allows: by default, the noise's likely norm.
Key epsilon_key();
NoiseLevel misfit_level(const Settings& settings);

}  // namespace phaseline
