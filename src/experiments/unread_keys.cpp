#include "experiments/unread_keys.hpp"

#include "experiments/transition.hpp"

namespace phaseline {
namespace {

using Names = std::vector<std::string_view>;

/// Nothing reads `keys` at a point where `selector` has one of `values`, or any value if `values`
/// is empty, unless `exception` holds there.
struct UnreadRule {
  Names keys;
  std::string_view selector;
  Names values = {};
  bool (*exception)(const Settings& point) = nullptr;
};

bool has_one_of(const Settings& point, std::string_view key, const Names& values) {
  return point.has(key) &&
         (values.empty() || std::ranges::count(values, to_text(point.at(key))) > 0);
}

bool is_oracle_told_k(const Settings& point) {
  return has_one_of(point, "solver.name", {"oracle"});
}

bool uses_levels(const Settings& point) {
  return has_one_of(point, "operator.pattern", {"multilevel"}) ||
         has_one_of(point, "signal.name", {"sparse_in_levels"});
}

bool has_operator(const Settings& point) { return point.has("operator.name"); }

const std::vector<UnreadRule>& get_unread_rules() {
  static const std::vector<UnreadRule> rules{
      {{"problem.k", "problem.rho"},
       "signal.name",
       {"barrier", "compressible", "dataset", "ellipses", "file", "flow", "shepp_logan",
        "sparse_in_levels"},
       is_oracle_told_k},
      {{"problem.k", "problem.rho"}, "geometry.name", {"coherence"}},
      {{"problem.m", "problem.delta"}, "geometry.name", {}, has_operator},
      {{"problem.levels", "problem.sparsities"}, "problem.wavelet", {"none"}, uses_levels},
      {{"problem.peak"}, "experiment", {"transition", "generalization", "geometry"}},
      {{"signal.decay"}, "signal.amplitude", {"sign", "gaussian", "uniform"}},
      {{"signal.depth", "signal.width"}, "signal.hidden"},
      {{"signal.depth", "signal.width", "signal.hidden"}, "signal.model"},
      {{"operator.power"}, "operator.pattern", {"uniform", "multilevel"}},
      {{"operator.pattern", "operator.power", "operator.hole"}, "operator.mask"},
      {{"operator.seed"},
       "operator.name",
       {"barrier", "blur", "downsampling", "file", "identity", "spikes_hadamard"}},
      {{"solver.lambda_ratio"}, "solver.lambda"},
      {{"solver.lambda", "solver.lambda_ratio"},
       "solver.program",
       {"basis_pursuit", "bpdn", "constrained", "constrained_lasso"}},
      {{"solver.radius"},
       "solver.program",
       {"basis_pursuit", "bpdn", "lasso", "penalised", "square_root_lasso"}},
      {{"solver.epsilon"},
       "solver.program",
       {"basis_pursuit", "constrained_lasso", "lasso", "square_root_lasso"}},
      {{"solver.step"}, "solver.method", {"working_set"}},
      {{"solver.restarts", "solver.working_set"}, "solver.method", {"plain"}},
      {{"solver.rate", "solver.schedule"}, "solver.method", {"lbfgs"}},
      {{"solver.period"},
       "solver.noise",
       {"correlated", "flow", "gaussian", "probit", "student_t"}},
      {{"solver.correlation"}, "solver.noise", {"flow", "gaussian", "probit", "rows", "student_t"}},
      {{"solver.dof"}, "solver.noise", {"correlated", "flow", "gaussian", "probit", "rows"}},
      {{"stability.momentum", "stability.penalty", "stability.rate", "stability.start"},
       "stability.method",
       {"projected"}},
      {{"transition.probe_products", "transition.resolution", "transition.start"},
       "transition.method",
       {"fit", "walk"}},
      {{"transition.low", "transition.high"}, "transition.method", {"search", "walk"}},
      {{"geometry.mass"}, "geometry.level"},
      {{"generalization.net_centres"}, "generalization.net_samples", {"0"}},
      {{"network.depth", "network.width"}, "network.hidden"},
      {{"network.width"}, "network.depth", {"0"}},
      {{"train.radius"}, "train.constraint", {"none"}},
  };
  return rules;
}

/// Writes out the choices that `point` leaves implicit, so that the rules can select on them.
Settings with_explicit_choices(Settings point) {
  if (!point.has("problem.wavelet")) point.set("problem.wavelet", "none");
  if (has_one_of(point, "solver.noise", {"auto"}))
    point.set("solver.noise", point.has("solver.noise_model") ? "flow" : point.at("noise.name"));
  if (has_one_of(point, "transition.method", {"auto"}))
    point.set("transition.method", obstacle_to_certificates(point).empty() ? "search" : "fit");
  return point;
}

}  // namespace

std::map<std::string, std::string> find_unread_keys(const Settings& point) {
  const Settings choices = with_explicit_choices(point);
  std::map<std::string, std::string> reasons;
  for (const auto& [keys, selector, values, exception] : get_unread_rules()) {
    if (!has_one_of(choices, selector, values) || (exception != nullptr && exception(choices)))
      continue;
    for (const std::string_view key : keys)
      reasons.emplace(key, fmt::format("{} = {}", selector, to_text(choices.at(selector))));
  }
  return reasons;
}

}  // namespace phaseline
