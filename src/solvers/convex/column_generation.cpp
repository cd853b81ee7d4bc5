// Writes x as a nonnegative combination of atoms, and solves the LASSO in their coefficients by the
// active-set method of Lawson and Hanson (1974). A real entry has two atoms. A complex entry or a
// block has a sphere of them, and pricing generates those that are needed.
//
// Every program is the LASSO at some lambda, which has a closed form on a fixed set of atoms. A
// lower bound on lambda falls in stages. That keeps the set small, and resolves the degenerate
// limit lambda = 0 of basis pursuit and of infeasible programs.
#include "solvers/convex/column_generation.hpp"

#include "solvers/convex/atom_set.hpp"

namespace phaseline {
namespace {

/// The relative rounding error that is allowed for a sum of columns.
constexpr double sum_rounding = 4e-15;

Eigen::VectorXd gather_entries(const Vector& v) {
  const std::vector<double> all = v.space().group.all_gather(v.local());
  return view(std::span(all));
}

class ColumnGeneration {
 public:
  ColumnGeneration(const Program& program, const ActiveSetOptions& options)
      : program_(program), options_(options) {}

  std::optional<ActiveSetSolution> solve() {
    const double final_accuracy = std::max(1e-3 * options_.tolerance, 1e-13);
    constexpr int max_stages = 200;
    for (int stage = 0; stage < max_stages; ++stage) {
      const StageResult result = solve_stage();
      if (result == StageResult::out_of_capacity) break;
      const bool is_at_target = target_lambda_ >= min_lambda_;
      const double dual_violation = pricer_.measure_violation(get_lambda());
      const Residuals residuals = is_at_target || is_least_squares_optimal()
                                      ? evaluate_candidate(dual_violation)
                                      : Residuals{};
      if (result == StageResult::cycling) break;
      if (accuracy_ > final_accuracy && (is_at_target || residuals.reported <= 3 * accuracy_)) {
        accuracy_ = std::max(final_accuracy, 0.01 * accuracy_);
        continue;
      }
      if (is_at_target || residuals.strict <= 100 * final_accuracy || is_lambda_negligible()) break;
      min_lambda_ *= 0.2;
    }
    return std::move(best_);
  }

 private:
  enum class StageResult : std::uint8_t { optimal, cycling, out_of_capacity };
  /// The violation of the optimality conditions, with and without an allowance for the duality gap
  /// that rounding error can cause.
  struct Residuals {
    double reported = HUGE_VAL;
    double strict = HUGE_VAL;
  };

  double get_lambda() const { return std::max(target_lambda_, min_lambda_); }
  double get_rounding_error() const {
    return sum_rounding * std::max(program_.y_norm, set_.sum_magnitudes(segment_.intercept));
  }
  bool is_lambda_negligible() const {
    const double slope = segment_.dual_direction.norm();
    return slope > 0 && min_lambda_ * slope < 1e-17 * program_.y_norm &&
           segment_.least_residual.norm() <= get_rounding_error();
  }

  /// Returns the lambda at which the LASSO on the current atoms solves the program on them.
  double compute_target_lambda() const {
    const double given = program_.parameter;
    const double least = segment_.least_residual.norm();
    const double slope = segment_.dual_direction.norm();
    switch (program_.form) {
      case Form::lasso:
        return given;
      case Form::constrained_lasso:
        return slope > 0 ? std::max(0.0, set_.get_weights().dot(segment_.intercept) - given) /
                               (slope * slope)
                         : 0;
      case Form::square_root_lasso:
        if (given * slope >= 1) return given * program_.y_norm;
        return given * std::min(least / std::sqrt(1 - std::pow(given * slope, 2)), program_.y_norm);
      case Form::bpdn:
        break;
    }
    if (least >= given) return 0;
    return std::min(max_lambda_, std::sqrt((given - least) * (given + least)) / slope);
  }

  /// Minimizes over the current atoms, and removes those whose coefficients reach zero.
  void minimize_on_set() {
    do {
      segment_ = set_.compute_segment();
      target_lambda_ = compute_target_lambda();
    } while (set_.move_toward(segment_, get_lambda()));
  }

  /// Adds violating atoms until there is none. It leaves the pricer at the final residual.
  StageResult solve_stage() {
    const Index width = pricer_.get_reals_per_group();
    set_.set_residual(assemble(set_.get_coefficients()));
    minimize_on_set();
    clear_exclusions();
    for (Index pivot = 0; pivot < (20 * options_.capacity + 100) * width * width; ++pivot) {
      pricer_.price(segment_.get_residual(get_lambda()));
      std::optional<PenaltyAtom> atom = pricer_.find_violating_atom((1 + accuracy_) * get_lambda());
      if (!atom) return StageResult::optimal;
      const Index group = atom->group;
      const Index earlier_size = set_.size();
      const bool is_added = add_atom(std::move(*atom));
      if (!is_added && set_.is_full() && options_.capacity < get_max_rank(program_.data.A))
        return StageResult::out_of_capacity;
      if (is_added) minimize_on_set();
      // In exact arithmetic a violating atom stays. One that does not was found by rounding error.
      const bool has_stayed =
          is_added && set_.size() > 0 && set_.get_atoms().back().serial == pivots_;
      if (has_stayed || set_.size() != earlier_size) clear_exclusions();
      if (!has_stayed) pricer_.exclude(group);
    }
    pricer_.price(segment_.get_residual(get_lambda()));
    return StageResult::cycling;
  }

  bool add_atom(PenaltyAtom atom) {
    atom.serial = ++pivots_;
    set_zero(x_);
    atom.add_to(1, x_);
    program_.data.A.apply(x_, product_);
    return set_.add(std::move(atom), gather_entries(product_));
  }

  /// A real entry with an atom in the set has no other atom that can violate its constraint.
  void clear_exclusions() {
    pricer_.clear_exclusions();
    if (pricer_.get_reals_per_group() > 1) return;
    for (const PenaltyAtom& atom : set_.get_atoms()) pricer_.exclude(atom.group);
  }

  /// Whether no further atom can lower the least residual, so that the set serves lambda = 0.
  bool is_least_squares_optimal() {
    if (segment_.least_residual.norm() <= get_rounding_error()) return true;
    pricer_.price(segment_.least_residual);
    return pricer_.measure_violation(0) <= 1e-13;
  }

  /// Sets x_ from `coefficients`, and returns y - A x.
  Eigen::VectorXd assemble(const Eigen::VectorXd& coefficients) {
    set_zero(x_);
    for (Index i = 0; i < set_.size(); ++i) set_.get_atoms()[i].add_to(coefficients[i], x_);
    if (program_.penalty.coefficients() == Coefficients::nonnegative)
      view(x_.local()) = view(x_.local()).cwiseMax(0);
    program_.residual(x_, product_);
    return gather_entries(product_);
  }

  /// Checks the solution at the target lambda with fresh products, and keeps it if it is the best.
  Residuals evaluate_candidate(double dual_violation) {
    const Eigen::VectorXd residual = segment_.get_residual(target_lambda_);
    Eigen::VectorXd coefficients = segment_.get_coefficients(target_lambda_);
    // One step of iterative refinement removes the drift of the updated factorization.
    coefficients += set_.fit(assemble(coefficients) - residual);
    const double rounding = get_rounding_error();
    const double primal_violation =
        ((assemble(coefficients) - residual).norm() - 10 * rounding) / program_.y_norm;
    const double penalty = program_.penalty.value(x_);
    const double gap =
        penalty > 0 ? std::abs(1 - set_.get_weights().dot(coefficients) / penalty) : 0;
    // A change of y by its rounding error changes the least penalty by that times the dual norm.
    const double gap_rounding =
        3 * rounding * segment_.get_residual(get_lambda()).norm() / get_lambda();
    const double violation = std::max({dual_violation, primal_violation, 1e-16});
    const Residuals residuals{std::max(violation, penalty > 0 ? gap - gap_rounding / penalty : 0),
                              std::max(violation, gap)};
    const auto get_order = [&](const Residuals& values) {
      return std::pair(std::max(values.reported, options_.tolerance), values.strict);
    };
    if (get_order(residuals) <= get_order(best_residuals_)) {
      best_residuals_ = residuals;
      best_ = {x_.clone(), residuals.reported, find_infeasible_misfit()};
    }
    return residuals;
  }

  /// Returns the least residual norm on the current atoms, if that exceeds epsilon.
  std::optional<double> find_infeasible_misfit() const {
    const double misfit = segment_.least_residual.norm();
    const double allowance =
        std::max(options_.tolerance * program_.y_norm, 10 * get_rounding_error());
    if (program_.form != Form::bpdn || misfit - program_.parameter <= allowance)
      return std::nullopt;
    return misfit;
  }

  const Program& program_;
  ActiveSetOptions options_;
  AtomPricer pricer_{program_, options_.column_energy};
  AtomSet set_{program_.data.y.space().reals(), options_.capacity};
  LambdaSegment segment_{};
  Vector x_ = program_.zero_x();
  Vector product_ = program_.zero_y();
  double max_lambda_ = pricer_.get_lambda_bound(program_.y_norm);
  double min_lambda_ = max_lambda_;
  double target_lambda_ = 0;
  /// The relative violation of a dual constraint that a stage tolerates.
  double accuracy_ = 0.01;
  Index pivots_ = 0;
  std::optional<ActiveSetSolution> best_;
  Residuals best_residuals_;
};

}  // namespace

Index get_max_rank(const Operator& A) { return std::min(A.range().reals(), A.domain().reals()); }

std::optional<ActiveSetSolution> solve_by_column_generation(const Program& program,
                                                            const ActiveSetOptions& options) {
  if (program.y_norm == 0) return ActiveSetSolution{program.zero_x(), 0, std::nullopt};
  return ColumnGeneration(program, options).solve();
}

}  // namespace phaseline
