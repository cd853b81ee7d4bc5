#include "solvers/latent/map_solver.hpp"

#include "solvers/latent/minimisers.hpp"

namespace phaseline {
namespace {

bool chooses(const Settings& settings, const std::string& key, const std::string& value,
             bool has_flow) {
  if (settings.text(key) == value && !has_flow)
    throw SettingError(key, "{} needs a flow, and this is a generator", value);
  return has_flow && settings.text(key) != "latent";
}

/// The Wiener filter with the models of the start in place of the solver's own.
std::unique_ptr<Solver> starting_filter(const Settings& settings) {
  Settings filter = settings.with("solver.name", "wiener");
  const std::string prefix = "solver.start_";
  for (const auto& [key, value] : settings.values()) {
    if (key.starts_with(prefix)) filter.set("solver." + key.substr(prefix.size()), value);
  }
  try {
    return solvers().make(filter);
  } catch (const SettingError& error) {
    throw SettingError("solver.start_model", "it starts from the solver wiener, and {}",
                       error.what());
  }
}

/// Bora's number of steps, which latent_adam takes at least unless solver.steps is set.
constexpr Index nominal_map_steps = 1000;

Index get_map_steps(const Settings& settings) {
  return settings.has("solver.steps") ? settings.integer("solver.steps") : nominal_map_steps;
}

struct MapDefaults {
  const char* prior;
  const char* beta;
  const char* restarts;
  const char* steps;
  const char* rate;
  const char* schedule;
};

Component<Solver> map_solver(std::string name, std::string summary, MapDefaults defaults) {
  std::vector<Key> keys{
      Key::choice("prior", defaults.prior, {"auto", "density", "latent"},
                  "-log p(x), which auto takes for a flow, or |z|^2 / 2."),
      Key::real("beta", defaults.beta, {0, 1e100},
                *defaults.beta != 0
                    ? "Its weight."
                    : "Its weight: by default Bora's 0.1, or 0 for exact data from the same "
                      "generator. It is set against a complex misfit that counts twice."),
      Key::choice("over", defaults.prior, {"auto", "pixels", "latent"},
                  "The variable: x, which auto takes for a flow, or z."),
      Key::choice("method", "adam", {"adam", "lbfgs"}, "Adam, or TAO's L-BFGS."),
      Key::integer("restarts", defaults.restarts, {1, 1e4},
                   "The starts, of which the objective chooses one."),
      Key::integer(
          "steps", defaults.steps, {1, 1e9},
          *defaults.steps != 0
              ? "The most evaluations of the objective from each."
              : "A budget: the most evaluations of the objective from each. Without it, 1000, "
                "which Adam at a constant rate doubles while the objective still falls."),
      Key::real("rate", defaults.rate, {0, 1e30, true}, "Adam's step."),
      Key::of(Key::Type::file, "start_model",
              "An affine flow of the signals. The first start over pixels is "
              "then the Wiener filter's estimate."),
      Key::of(Key::Type::file, "start_noise_model",
              "An affine flow that stands for noise_model in that filter."),
      Key::choice("schedule", defaults.schedule, {"cosine", "constant"},
                  "Whether that falls to zero.")};
  std::ranges::copy(assumed_noise_keys(name == "flow_map"), std::back_inserter(keys));
  return LatentSolver::component({std::move(name), std::move(summary), std::move(keys)},
                                 construct<MapSolver>);
}

}  // namespace

MapSolver::MapSolver(const Settings& settings)
    : LatentSolver(settings, true),
      noise_(assumed_noise(settings, link().output(size().A.field))),
      beta_(settings.real_or(
          "solver.beta",
          has_true_model() && !has_flow() && settings.text("noise.name") == "none" ? 0 : 0.1)),
      has_density_(chooses(settings, "solver.prior", "density", has_flow())),
      over_pixels_(chooses(settings, "solver.over", "pixels", has_flow())) {
  if (settings.has("solver.start_model") && !over_pixels_)
    throw SettingError("solver.start_model", "this needs a flow, and over = pixels");
  if (settings.has("solver.start_model") && link().loses() != Link::Loss::nothing)
    throw SettingError("solver.start_model", "the Wiener filter cannot start from bits or moduli");
  if (settings.has("solver.start_model")) wiener_ = starting_filter(settings);
  if (settings.has("solver.start_noise_model") && !wiener_)
    throw SettingError("solver.start_noise_model", "this needs start_model");
  if (settings.text("solver.method") == "lbfgs" && link().loses() == Link::Loss::length &&
      !noise_->takes_margins())
    throw SettingError(
        "solver.method",
        "a line search cannot follow the straight-through gradient; use adam, or noise = probit");
}

std::string MapSolver::objective() const {
  return fmt::format(
      "min -log p(y - link(A x)) {} for {}, over {}",
      fmt::format(fmt::runtime(has_density_ ? "- {} log p(x)" : "+ {} |z|^2 / 2"), beta_),
      noise_->description(), over_pixels_ ? "x" : "z");
}

Demand MapSolver::demand() const {
  Demand demand = demand_of(2 * static_cast<double>(get_map_steps(settings())),
                            settings().real("solver.restarts"));
  if (wiener_) demand.bytes += wiener_->demand().bytes;
  return demand;
}

// A flow's first start is z = 0, or its mean plus what best fits the data along A'(y - A mean).
Batch<float> MapSolver::starts(const Observation& observation, const Sensor& sensor) const {
  const Index count = settings().integer("solver.restarts");
  if (!has_flow())
    return normal_batch(generator(observation)->latents(), {0, count}, observation.random);
  Batch<float> w = normal_batch(flow()->flow.size(), {0, count}, observation.random);
  w.col(0).setZero();
  if (!over_pixels_) return w;
  if (count > 1) w = flow()->flow.from_latent(std::move(w));
  w.col(0) = flow()->mean.cast<float>();
  if (link().loses() != Link::Loss::nothing) return w;
  Batch<double> residuals = sensor.residuals(sensor.product(w));
  if (const Eigen::VectorXd mean = noise_->mean(); mean.size() > 0) residuals.colwise() -= mean;
  const Batch<float> direction = sensor.adjoint(residuals);
  const Batch<double> image = sensor.product(direction);
  for (Index j = 0; j < count; ++j)
    w.col(j) +=
        static_cast<float>(direction.col(j).squaredNorm() / (image.col(j).squaredNorm() + 1e-300)) *
        direction.col(j);
  if (wiener_) w.col(0) = view(solve(*wiener_, observation).estimate.local()).cast<float>();
  return flow()->margin > 0 ? Batch<float>(w.cwiseMax(0).cwiseMin(1)) : w;
}

// Weak noise makes the objective too stiff for descent to reach what the prior says of the
// unmeasured directions. So the early steps assume a deviation of at least 5% of the data's.
double MapSolver::first_weight(const Vector& y) const {
  if (!has_flow() || noise_->deviation() == 0 || noise_->takes_margins()) return 1;
  return std::min(1.0, std::pow(noise_->deviation() / (0.05 * norm(y)), 2) *
                           static_cast<double>(y.space().size));
}

std::unique_ptr<Iteration> MapSolver::start(const Observation& observation) const {
  Posterior objective{Sensor(observation, link()), *noise_,
                      has_flow() ? flow_prior(flow()->flow, beta_, has_density_, over_pixels_)
                                 : generator_prior(*generator(observation), beta_)};
  Batch<float> first = starts(observation, objective.sensor);
  const Index steps = get_map_steps(settings());
  const double weight = first_weight(observation.y);
  if (settings().text("solver.method") == "lbfgs")
    return start_lbfgs(std::move(objective), std::move(first), steps, weight);
  const bool anneals = settings().text("solver.schedule") == "cosine";
  return start_adam(std::move(objective), std::move(first),
                    AdamPlan{.steps = steps,
                             .rate = settings().real("solver.rate"),
                             .anneals = anneals,
                             .weight = weight,
                             .extends = !anneals && !settings().has("solver.steps")});
}

Component<Solver> flow_map_solver() {
  return map_solver("flow_map",
                    "The most probable x under a flow and a model of the noise: min -log p(y - "
                    "link(A x)) - beta log p(x).",
                    {"auto", "1", "1", "300", "0.03", "cosine"});
}

Component<Solver> latent_adam_solver() {
  return map_solver("latent_adam",
                    "The same solver with Bora's defaults: min |y - link(A G(z))|^2 + beta |z|^2, "
                    "from ten starts at once.",
                    {"latent", "", "10", "", "0.01", "constant"});
}

}  // namespace phaseline
