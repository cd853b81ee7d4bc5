#include "sweep/behavior_changes.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "experiments/schema.hpp"
#include "experiments/transition.hpp"
#include "formulas/levels.hpp"
#include "io/axis.hpp"

namespace phaseline {
namespace {

struct BehaviorChange {
  /// The first revision that has it.
  Index revision;
  bool (*applies_to)(const Settings& stored, const Trials& trials);
  const char* description;
};

bool has_value(const Settings& point, std::string_view key,
               std::initializer_list<std::string_view> values) {
  return point.has(key) && std::ranges::count(values, to_text(point.at(key))) > 0;
}

/// Returns 0 if the point's solver has none.
double get_nominal_iterations(const Settings& point) {
  const Slot* slot = point.has("solver.name") ? slot_of(point, "solver.max_iterations") : nullptr;
  return slot == nullptr ? 0 : static_cast<double>(slot->key.nominal_count);
}

bool has_convex_solver(const Settings& point) {
  return has_value(point, "solver.name",
                   {"admm", "basis_pursuit", "bpdn", "chambolle_pock", "fista", "irls", "ista",
                    "lasso", "oracle"});
}

/// Whether a key is set and can differ from `value`, which one that a transition varies does.
bool can_differ(const Settings& point, const std::string& key, double value) {
  if (has_value(point, "transition.along", {key})) return true;
  return point.has(key) && (is_deferred(point.at(key)) || point.real(key) != value);
}

bool ignored_solver_keys(const Settings& stored, const Trials& /*trials*/) {
  return has_value(stored, "transition.method", {"auto", "walk", "search"}) &&
         obstacle_to_certificates(stored).empty() &&
         !find_uncertifiable_key(without_former_default_limits(stored)).empty();
}

bool selected_unnormalized(const Settings& stored, const Trials& /*trials*/) {
  const bool has_unequal_columns =
      has_value(stored, "operator.name",
                {"barrier", "file", "gaussian", "haar", "student_t", "uniform"}) ||
      has_value(stored, "operator.values", {"gaussian"}) ||
      can_differ(stored, "operator.correlation", 0);
  return has_unequal_columns && has_value(stored, "solver.name",
                                          {"binary_iht", "copram", "cosamp", "htp", "iht", "niht",
                                           "omp", "subspace_pursuit"});
}

bool can_be_badly_scaled(const Settings& point) {
  const bool has_heavy_tails =
      has_value(point, "operator.name", {"student_t"}) &&
      (!is_known(point, "operator.dof") || point.real("operator.dof") <= 4);
  return has_value(point, "operator.name", {"barrier", "file"}) || has_heavy_tails ||
         can_differ(point, "operator.correlation", 0);
}

bool lacked_equilibration(const Settings& stored, const Trials& trials) {
  const bool is_sparse = has_value(stored, "operator.name", {"sparse"});
  // On a sparse operator, a convex solver reaches the same optimum by other iterates.
  if (has_convex_solver(stored))
    return can_be_badly_scaled(stored) || (is_sparse && trials.count(Status::iteration_limit) > 0);
  return (can_be_badly_scaled(stored) || is_sparse) &&
         has_value(stored, "solver.name",
                   {"amp", "copram", "sparta", "thresholded_wirtinger_flow", "vamp"});
}

bool missed_optimum(const Settings& stored, const Trials& trials) {
  return has_convex_solver(stored) && !stored.has("solver.max_calls") &&
         trials.count(Status::stalled) + trials.count(Status::diverged) > 0;
}

bool stalled_early(const Settings& stored, const Trials& trials) {
  return is_known(stored, "solver.max_iterations") && trials.count(Status::stalled) > 0 &&
         stored.real("solver.max_iterations") > get_nominal_iterations(stored);
}

bool mixed_fields_in_amp(const Settings& stored, const Trials& /*trials*/) {
  return has_value(stored, "solver.name", {"amp", "vamp"}) && stored.is_on("signal.complex") &&
         !stored.is_on("operator.complex") &&
         !has_value(stored, "operator.name", {"coded_diffraction", "fourier"});
}

bool padded_with_zeros(const Settings& stored, const Trials& /*trials*/) {
  if (!has_wavelet(stored) || !stored.has("solver.name")) return false;
  if (!is_known(stored, "problem.N") || has_value(stored, "transition.along", {"levels"}))
    return true;
  const Levels levels(stored);
  return levels.padded_sides() != levels.sides();
}

bool resampled_data_set(const Settings& stored, const Trials& /*trials*/) {
  return has_value(stored, "experiment", {"generalization"}) &&
         has_value(stored, "signal.name", {"dataset", "file"});
}

bool trained_on_test_noise(const Settings& stored, const Trials& /*trials*/) {
  return stored.has("train.steps") && has_value(stored, "noise.name", {"dataset"});
}

bool bounded_unconverged_estimates(const Settings& stored, const Trials& trials) {
  return has_value(stored, "experiment", {"recovery"}) &&
         has_value(stored, "solver.name", {"bpdn", "flow_map"}) &&
         trials.count(Status::ok) + trials.undecided() < trials.finished();
}

constexpr auto behavior_changes = std::to_array<BehaviorChange>({
    {2, ignored_solver_keys,
     "a certified transition ignored the solver's keys and transition.threshold"},
    {2, selected_unnormalized, "greedy solvers did not normalize correlations by column norms"},
    {2, lacked_equilibration, "solvers and certificates did not equilibrate this operator"},
    {2, missed_optimum, "a convex solver could stall or diverge before it reached the optimum"},
    {2, stalled_early, "a slowly converging solver counted as stalled before its budget"},
    {2, mixed_fields_in_amp, "message passing mishandled a complex signal under a real operator"},
    {2, padded_with_zeros, "the wavelet transform padded signals of this size with zeros"},
    {2, resampled_data_set, "the generalization bounds counted a data set's rows more than once"},
    {2, trained_on_test_noise, "training drew its noise from the test split"},
    {2, bounded_unconverged_estimates, "error_bound assumed that every solve had converged"},
});

}  // namespace

std::string find_behavior_change(const Settings& stored, const Trials& trials) {
  for (const BehaviorChange& change : behavior_changes) {
    if (get_revision(stored) < change.revision && change.applies_to(stored, trials))
      return change.description;
  }
  return "";
}

bool has_compatible_state(const Settings& stored) {
  // The dual vectors of a sparse operator belong to its equilibrated rows.
  const bool has_other_scales =
      get_revision(stored) < 2 && has_value(stored, "operator.name", {"sparse"});
  return !has_other_scales && find_behavior_change(stored, Trials(0)).empty();
}

std::vector<std::string> list_former_default_limits(const Settings& stored) {
  std::vector<std::string> keys;
  const auto add_if_equal = [&](const char* key, double former_default) {
    if (is_known(stored, key) && stored.real(key) == former_default) keys.emplace_back(key);
  };
  add_if_equal("solver.max_iterations", get_nominal_iterations(stored));
  add_if_equal("stability.steps", 50);
  if (has_value(stored, "solver.name", {"latent_adam"})) add_if_equal("solver.steps", 1000);
  if (is_known(stored, "problem.N")) {
    add_if_equal("operator.max_products",
                 std::max(200.0, std::round((1 << 24) / stored.real("problem.N"))));
  }
  return keys;
}

Settings without_former_default_limits(Settings stored) {
  for (const std::string& key : list_former_default_limits(stored)) stored.erase(key);
  return stored;
}

bool depends_on_limit(const Settings& stored, const std::string& key, const Trials& trials) {
  // No status shows how an attack or its solves ended, or that Adam was still improving.
  if (has_value(stored, "experiment", {"stability"}) || key == "solver.steps")
    return trials.finished() > 0;
  // With a budget, a solver also keeps the shorter stall rule of revision 1.
  return trials.count(Status::iteration_limit) > 0 ||
         (key == "solver.max_iterations" && trials.count(Status::stalled) > 0);
}

}  // namespace phaseline
