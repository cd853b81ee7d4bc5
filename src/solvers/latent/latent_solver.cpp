#include "solvers/latent/latent_solver.hpp"

#include "io/named_files.hpp"

namespace phaseline {
namespace {

Settings latent_facts(const Settings& files) {
  for (const char* key : {"solver.noise_model", "solver.start_noise_model"}) {
    if (files.has(key)) return noise_model_facts(files, key);
  }
  return signal_model_facts(files,
                            files.has("solver.model") ? "solver.model" : "solver.start_model",
                            {"generator", "flow"});
}

}  // namespace

LatentSolver::LatentSolver(const Settings& settings, bool takes_flows)
    : Solver(settings),
      settings_(settings),
      link_(links().make(settings)),
      model_key_(settings.has("solver.model") ? "solver.model" : "signal.model") {
  const std::string& name = settings.text("solver.name");
  if (size().field == Field::complex)
    throw SettingError("signal.complex", "{} is for real signals", name);
  if (size().A.limited) throw SettingError("operator.name", "{} needs unlimited products", name);
  if (!settings.has(model_key_)) {
    if (settings.has("signal.name") && settings.text("signal.name") == "generator") return;
    throw SettingError("solver.model", "{} needs a model, unless the signal comes from one", name);
  }
  refuse_training_rows(settings, model_key_, "signal");
  if (settings.text(model_key_ + "_kind") == "generator") return;
  if (!takes_flows)
    throw SettingError(model_key_, "{} needs a generator, and this is a flow", name);
  if (size().ranks > 1) throw SettingError(model_key_, "a flow runs on one rank a trial");
  flow_.emplace(settings, model_key_);
}

Component<Solver> LatentSolver::component(
    Declaration declaration, std::function<std::unique_ptr<Solver>(const Settings&)> make) {
  declaration.keys.insert(declaration.keys.begin(),
                          Key::of(Key::Type::file, "model",
                                  "The prior; by default the model that the signal comes from."));
  declaration.facts = latent_facts;
  return {std::move(declaration), std::move(make)};
}

void LatentSolver::prepare() {
  if (flow() == nullptr && settings_.has("solver.model") && !trained_)
    trained_ = open_model(settings_, "solver.model").network();
}

const Generator* LatentSolver::generator(const Observation& observation) const {
  if (!trained_) return flow_ ? nullptr : observation.generator;
  return generator_ ? &*generator_ : &generator_.emplace(*trained_, observation.A.domain());
}

bool LatentSolver::has_true_model() const {
  const std::string of_signal = checksum_key("signal.model");
  return model_key_ == "signal.model" ||
         (settings_.has(of_signal) &&
          settings_.at(of_signal) == settings_.at(checksum_key(model_key_)));
}

Demand LatentSolver::demand_of(double passes, double columns) const {
  const double products = settings_.real_or(model_key_ + "_products",
                                            size().N * settings_.real_or("signal.width", 0) / 2);
  return {.bytes = size().vectors(6 * columns, 6 * columns) +
                   (size().has_plain_columns() ? 8 * size().m * size().N : 0),
          .bytes_each = 40 * settings_.real_or("solver.model_parameters", 0) +
                        (flow_ ? products * columns : 0),
          .cost = passes * (columns * (0.02 * products + 0.2 * size().A.product_cost) + 1e4)};
}

Vector LatentIteration::estimate() {
  Vector x(signal_);
  if (w_.size() > 0) view(x.local()) = x_.cast<double>();
  return x;
}

void LatentIteration::amend(Solution& solution) {
  solution.counts = {{"restarts", static_cast<double>(starts_)}, {"objective_value", energy_}};
  if (w_.size() == 0) solution.status = Status::diverged;
  Vector w(Space::even(signal_.group, w_.size()));
  view(w.local()) =
      w_.reshaped().segment(w.space().local.first, w.space().local.count).cast<double>();
  solution.parts.emplace("latent", std::move(w));
}

bool LatentIteration::consider(const Batch<float>& w, const Batch<float>& x,
                               const Eigen::ArrayXd& energy) {
  Index best = -1;
  for (Index j = 0; j < energy.size(); ++j) {
    if (energy[j] < energy_) energy_ = energy[best = j];
  }
  if (best < 0) return false;
  w_ = w.col(best);
  x_ = x.col(best);
  return true;
}

}  // namespace phaseline
