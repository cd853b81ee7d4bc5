#include "core/memory.hpp"
#include "experiments/album.hpp"
#include "experiments/attack.hpp"
#include "experiments/catalogue.hpp"
#include "problems/problem.hpp"

namespace phaseline {
namespace {

constexpr std::array stability_columns{"perturbation_norm", "amplification", "random_amplification",
                                       "error", "perturbed_error"};

class Stability : public Experiment {
 public:
  explicit Stability(const Settings& settings)
      : Experiment(std::make_shared<Problem>(settings)),
        settings_(settings.within({"stability"})),
        solver_(solvers().make(settings)),
        size_(settings),
        album_(settings, "stability") {
    if (!problem_->is_linear())
      throw SettingError("link.name", "the stability test needs a linear link");
    if (solver_->is_oracle())
      throw SettingError("solver.name", "the oracle cannot be attacked, as it is told the support");
    if (size_.A.limited) throw SettingError("operator.name", "an attack needs unlimited products");
  }

  std::vector<Quantity> quantities() const override {
    std::vector<Quantity> all;
    all.reserve(stability_columns.size() + 2);
    for (const char* name : stability_columns) all.push_back({name, Quantity::Type::real});
    all.insert(all.end(),
               {{"gradient_free", Quantity::Type::flag}, {"solves", Quantity::Type::integer}});
    return all;
  }

  std::vector<std::string> headline() const override {
    return {"error_median", "perturbation_norm_median", "amplification_median",
            "random_amplification_median", "search"};
  }

  Demand demand() const override {
    Demand demand = solver_->demand();
    const double solves =
        settings_.real_or("stability.steps", 2 * AscentLimit::nominal_steps) * 2.5 +
        settings_.real("stability.controls");
    // A tape holds a segment, the gradients and snapshots of the solver's state.
    const double tape = std::min(tape_bytes(), demand.cost);
    demand.bytes = demand.bytes * (tape < tape_bytes() ? 3 : 10) + tape + size_.vectors(10, 4);
    demand.bytes_each += album_.bytes(4) + problem_->signal().drawing_bytes();
    demand.cost *= solves;
    return demand.plus(size_.A);
  }

  Record trial(const Communicator& group, const TrialKey& key, ArraySink* sink) override {
    const Instance& instance = problem_->draw(group, key);
    solver_->prepare();
    Attack attack(*solver_, instance.observation(), tape_bytes());
    const double size = norm_or_one(instance.truth);
    const double radius = settings_.real("stability.norm") * size;
    const Stream random = key.stream().fork("attack");
    AscentLimit limit(get_step_budget());
    Attack::Probe worst = search(attack, radius, limit, random.fork("start"));
    const Index solves = attack.solves();
    const double length = norm(worst.r);
    double random_size = 0;
    for (Index control = 0; control < settings_.integer("stability.controls"); ++control)
      random_size += attack.probe(attack.random_perturbation(length, random.fork(control))).size /
                     settings_.real("stability.controls");

    const Solution& clean = attack.clean();
    Vector perturbed_x = instance.truth.clone();
    axpy(1, worst.r, perturbed_x);
    Vector& perturbed_estimate = worst.change;
    axpy(1, clean.estimate, perturbed_estimate);
    Record record{
        .status = clean.status,
        .values = {length / size, worst.size / length, random_size / length,
                   instance.error(clean.estimate), distance(perturbed_estimate, perturbed_x) / size,
                   attack.has_gradient() ? 0.0 : 1.0, static_cast<double>(solves)},
        .message = clean.message};
    if (const std::optional<std::string>& message = attack.get_undecided_message()) {
      record.status = Status::undecided;
      record.message = *message;
    } else if (limit.is_undecided()) {
      record.status = Status::undecided;
      record.message = fmt::format(
          "the ascent was still improving after {} steps, the limit that applies without "
          "stability.steps; set that key to run longer, or to count the trial as it is",
          AscentLimit::default_max_steps);
    } else if (length < 0.999 * radius) {
      record.status = limit.has_budget() ? Status::iteration_limit : Status::stalled;
      record.message = "the ascent did not reach stability.norm";
    }
    if (sink != nullptr) {
      instance.save(*sink);
      sink->put("estimate", clean.estimate);
      sink->put("perturbation", worst.r);
      sink->put("perturbed_estimate", perturbed_estimate);
    }
    if (!album_.wants(key)) return record;
    Album::add("x", instance.truth, record);
    Album::add("estimate", clean.estimate, record);
    Album::add("perturbed_x", perturbed_x, record);
    Album::add("perturbed_estimate", perturbed_estimate, record);
    return record;
  }

  Row summarize(const Trials& trials) const override {
    Row row;
    for (std::size_t column = 0; const std::string name : stability_columns)
      add_estimate(row, name + "_median",
                   median_of_known(trials.decided(column++), trials.finished()));
    const bool is_blind = std::ranges::count(trials.decided(stability_columns.size()), 1.0) > 0;
    append(row, {{"search", is_blind ? "gradient_free" : settings_.text("stability.method")},
                 {"norm", settings_.at("stability.norm")},
                 {"objective", solver_->objective()}});
    return row;
  }

  Theory theory() const override { return {}; }

 private:
  double tape_bytes() const { return settings_.real("stability.tape") * gibibyte; }

  std::optional<Index> get_step_budget() const {
    if (!settings_.has("stability.steps")) return std::nullopt;
    return settings_.integer("stability.steps");
  }

  Attack::Probe search(Attack& attack, double radius, AscentLimit& limit,
                       const Stream& random) const {
    // A random search never converges, so its number of steps is a parameter and not a limit.
    if (!attack.has_gradient()) {
      return attack.search_without_gradient(
          radius, get_step_budget().value_or(AscentLimit::nominal_steps), random);
    }
    if (settings_.text("stability.method") == "projected")
      return attack.ascend_on_sphere(radius, limit, random);
    const double start = radius * std::min(1.0, settings_.real("stability.start") /
                                                    settings_.real("stability.norm"));
    return attack.ascend_with_momentum(
        attack.random_perturbation(start, random), radius,
        {settings_.real("stability.rate"), settings_.real("stability.penalty"),
         settings_.real("stability.momentum")},
        limit);
  }

  Settings settings_;
  std::unique_ptr<Solver> solver_;
  ProblemSize size_;
  Album album_;
};

}  // namespace

Component<Experiment> stability_experiment() {
  return {{"stability",
           "Searches for the perturbation r of x that changes the solver's answer most, and sets "
           "random ones beside it.",
           {Key::real("norm", "0.01", {1e-12, 1e3}, "|r| over |x|."),
            Key::choice("method", "projected", {"projected", "momentum"},
                        "Ascent at that norm, or the paper's ascent from a small r until it gets "
                        "there. A solver with no gradient gets a gradient-free search."),
            Key::integer("steps", "", {0, 1e7},
                         "A budget: the most solves that the search takes after its start. Without "
                         "it, an ascent goes on while it improves, and is undecided after 1000; a "
                         "gradient-free search takes 50."),
            Key::integer("controls", "4", {1, 1e6}, "The random perturbations of the same norm."),
            Key::real("rate", "0.01", {0, 1e30, true}, "The step of momentum ascent."),
            Key::real("penalty", "0.01", {0, 1e30}, "Its weight of |r|^2 / 2."),
            Key::real("momentum", "0.9", {0, 1, false, true},
                      "The share of its velocity that it keeps."),
            Key::real("start", "1e-4", {1e-12, 1e3}, "Its first |r| over |x|."),
            Key::real("tape", "0.5", {1e-9, 1e6},
                      "The GiB of iterates that a gradient keeps; beyond that, steps run again.")
                .not_identifying(),
            Album::key("0", "x and its estimate, clean and perturbed,")},
           recovery_sections()},
          construct<Stability>};
}

}  // namespace phaseline
