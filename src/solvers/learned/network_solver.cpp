#include "io/named_files.hpp"
#include "networks/stored_models.hpp"
#include "networks/traced_algebra.hpp"
#include "solvers/solver.hpp"

namespace phaseline {
namespace {

/// Where a point keeps the value that a key had in training.
std::string in_training(const std::string& key) { return "solver.trained_with_" + key + "_value"; }

Settings regressor_facts(const Settings& files) {
  Settings facts = model_facts(files, "solver.model", {"regressor"});
  const ModelRecord record = ModelReader(files.text("solver.model")).record();
  for (const auto& [key, value] : record.operator_identity.values())
    facts.set(in_training(key), value);
  return facts;
}

void refuse_other_operator(const Settings& settings) {
  const Settings identity = operator_identity(settings);
  std::vector<std::string> keys{"operator.name"};
  for (const auto& [key, value] : identity.values()) keys.push_back(key);
  keys.insert(keys.end(), {"problem.shape", checksum_key("operator.mask")});
  for (const std::string& key : keys) {
    const std::string stored = in_training(key);
    const std::string then = settings.has(stored) ? to_text(settings.at(stored)) : "no value";
    const std::string now = identity.has(key) ? to_text(identity.at(key)) : "no value";
    if (then == now) continue;
    throw SettingError("solver.model", "it was trained for another operator, with {} = {}, not {}",
                       key, then, now);
  }
  if (identity.has("operator.seed") && !settings.is_on("operator.fixed")) {
    throw SettingError(
        "solver.model",
        "it was trained for one matrix, and each trial draws another; set operator.fixed = true");
  }
}

/// In double precision, or rounding would pass for the effect of a small perturbation.
struct Regressor {
  Network<double> network;
  Scales scales;
};

class NetworkIteration : public Iteration {
 public:
  NetworkIteration(const Regressor& regressor, const Observation& observation)
      : regressor_(regressor), data_(observation), x_(observation.A.domain()) {}

  Progress step() override {
    input_ = &tape_.variable(whole(data_.y, 1 / regressor_.scales.y));
    output_ = &regressor_.network(tape_, *input_);
    take_own(output_->value, regressor_.scales.x, x_);
    return {output_->value.allFinite() ? 0 : HUGE_VAL};
  }

  Vector estimate() override { return x_.clone(); }

  void amend(Solution& solution) override {
    if (data_.traced == nullptr) return;
    solution.traced = traced_map(*data_.traced, x_, [this](const Vector& seed, Vector& gradient) {
      tape_.backward(*output_, whole(seed, regressor_.scales.x));
      take_own(*input_->gradient, 1 / regressor_.scales.y, gradient);
    });
  }

 private:
  static Batch<double> whole(const Vector& v, double factor) {
    const std::vector<double> all = v.space().group.all_gather(v.local());
    return factor * view(std::span(all));
  }

  static void take_own(const Batch<double>& all, double factor, Vector& v) {
    const Range own = v.space().local_reals();
    view(v.local()) = factor * all.col(0).segment(own.first, own.count);
  }

  const Regressor& regressor_;
  Observation data_;
  Vector x_;
  Tape tape_;
  Traced<Batch<double>>* input_ = nullptr;
  Traced<Batch<double>>* output_ = nullptr;
};

class NetworkSolver : public Solver {
 public:
  explicit NetworkSolver(const Settings& settings)
      : Solver(settings), settings_(settings.within({"solver"})) {
    static_cast<void>(settings.at("solver.model"));
    refuse_other_operator(settings);
    refuse_training_rows(settings, "solver.model", "signal");
  }

  std::string objective() const override { return "x = f(y), for a trained network f"; }

  bool takes_moduli() const override { return true; }

  Demand demand() const override {
    const double parameters = settings_.real("solver.model_parameters");
    return {.bytes_each = 24 * parameters, .cost = 0.4 * parameters};
  }

  void prepare() override {
    if (regressor_) return;
    const ModelReader model = open_model(settings_, "solver.model");
    regressor_ = Regressor{model.network().in_double(), model.record().scales};
  }

  std::unique_ptr<Iteration> start(const Observation& observation) const override {
    const std::vector<Layer>& layers = regressor_->network.architecture.layers();
    if (layers.front().takes() != observation.y.space().reals() ||
        layers.back().gives() != observation.A.domain().reals()) {
      throw Error("the model's layers do not fit its operator");
    }
    return std::make_unique<NetworkIteration>(*regressor_, observation);
  }

 private:
  Settings settings_;
  std::optional<Regressor> regressor_;
};

}  // namespace

Component<Solver> network_solver() {
  return {
      {.name = "network",
       .summary = "Applies a regressor that 'phaseline train' made for the same fixed operator.",
       .keys = {Key::of(Key::Type::file, "model", "The model file.")},
       .facts = regressor_facts},
      construct<NetworkSolver>};
}

}  // namespace phaseline
