#include "experiments/transition.hpp"

#include "experiments/catalogue.hpp"
#include "experiments/schema.hpp"
#include "io/axis.hpp"

namespace phaseline {
namespace {

std::unique_ptr<Experiment> make_transition(const Settings& settings) {
  const std::string& method = settings.text("transition.method");
  if (method == "fit") return fitted_transition(settings);
  const std::string obstacle = obstacle_to_certificates(settings);
  if (obstacle.empty()) return certified_transition(settings);
  if (method == "auto") return fitted_transition(settings);
  throw SettingError("transition.method", "certificates need {}; use fit", obstacle);
}

void resolve_transition_method(Settings& point) {
  const std::string& method = point.text("transition.method");
  const std::string key = method == "fit" ? "" : find_uncertifiable_key(point);
  if (key.empty() || !obstacle_to_certificates(point).empty()) return;
  if (method != "auto") {
    throw SettingError(key,
                       "transition.method = {} certifies the exact minimizer and runs no solver; "
                       "remove this key, or set transition.method = fit",
                       method);
  }
  point.set("transition.method", "fit");
}

Key along_key() {
  Key key =
      Key::of(Key::Type::open_key, "along",
              "The key that varies, such as k, m, rho or noise.sigma. Formulas of it follow it.");
  key.fallback = std::string("k");
  return key;
}

}  // namespace

std::string find_uncertifiable_key(const Settings& settings) {
  const Settings solver_keys = identifying(settings).within({"solver"});
  for (const auto& [key, value] : solver_keys.values()) {
    // These two define the program that the certificates are for.
    if (key == "solver.name" || key == "solver.nonnegative") continue;
    if (!has_default_value(settings, key)) return key;
  }
  // An exact recovery meets any threshold, but a loose one also admits inexact minimizers.
  const std::string threshold = "transition.threshold";
  const bool is_loose = is_known(settings, threshold) &&
                        settings.real(threshold) > std::stod(success_threshold_key().fallback);
  return is_loose ? threshold : "";
}

Component<Experiment> transition_experiment() {
  return {
      {"transition",
       "Finds where success crosses 50%, with its interval and the transition's width.",
       {along_key(),
        Key::choice(
            "method", "auto", {"auto", "walk", "search", "fit"},
            "The walk and the search certify each trial's own k* for basis pursuit: exactly, "
            "from columns, or in a bracket, from products. The fit runs any solver, and "
            "takes trials as a cap. Auto certifies, by a fixed cost model, unless that is "
            "impossible or a key of the solver or a looser threshold is set."),
        Key::integer("resolution", "max(1, floor(sqrt(m)/4))", {1, 2147483647},
                     "The widest bracket in k that the search may end with. The default is about "
                     "half the transition's width."),
        Key::integer(
            "start", "", {1, 2147483647},
            "The first k that the search probes; by default just below the Gaussian threshold."),
        Key::integer("probe_products", "2e5", {1, 1e12},
                     "The products after which one probe of the search stays undecided."),
        success_threshold_key(),
        Key::real("low", "", {},
                  "The least value that the fit tries; by default the range widens as needed."),
        Key::real("high", "", {},
                  "The largest value that the fit tries; by default the range widens as needed."),
        Key::real("precision", "0.02", {0, 1},
                  "The fit stops once its interval's half-width is this share of the midpoint.")
            .not_identifying(),
        Key::real("absolute_precision", "0", {.low = 0}, "Or once it is this amount.")
            .not_identifying()},
       recovery_sections(),
       {},
       resolve_transition_method},
      make_transition};
}

}  // namespace phaseline
