#include <algorithm>
#include <cmath>

#include "experiments/album.hpp"
#include "experiments/catalogue.hpp"
#include "experiments/l1_theory.hpp"
#include "experiments/metrics/bound_violations.hpp"
#include "experiments/metrics/metric.hpp"
#include "operators/wavelets/wavelet.hpp"
#include "solvers/greedy/selection.hpp"

namespace phaseline {
namespace {

/// Returns the mean of risk, psnr or ssim. Its interval allows each of the `undecided_count`
/// missing values to lie anywhere in the quantity's range.
Estimate estimate_mean(const std::string& quantity, std::span<const double> values,
                       Index undecided_count) {
  Estimate estimate = mean(values);
  if (undecided_count == 0 || values.empty()) return estimate;
  const double missing_share = static_cast<double>(undecided_count) /
                               static_cast<double>(undecided_count + std::ssize(values));
  const auto widen = [&](double end, double extreme) {
    return (1 - missing_share) * end + missing_share * extreme;
  };
  const double magnitude = quantity == "ssim" ? 1 : HUGE_VAL;
  estimate.low = widen(estimate.low, quantity == "risk" ? 0 : -magnitude);
  estimate.high = widen(estimate.high, magnitude);
  return estimate;
}

class Recovery : public Experiment {
 public:
  explicit Recovery(const Settings& settings)
      : Experiment(std::make_shared<Problem>(settings)),
        solver_(solvers().make(settings)),
        size_(settings),
        tolerance_(settings.real("recovery.threshold")),
        keeps_trace_(settings.is_on("recovery.trace")),
        album_(settings, "recovery"),
        metrics_(metrics_for({settings, *problem_, *solver_})),
        oracle_entries_(static_cast<Index>(settings.real_or("problem.k", size_.N))) {
    if (solver_->is_oracle() && has_wavelet(settings)) {
      oracle_basis_.emplace(settings);
      if (!settings.has("problem.k")) oracle_entries_ = Levels(settings).sparsity();
    }
  }

  std::vector<Quantity> quantities() const override {
    using enum Quantity::Type;
    std::vector<Quantity> all{{"error", real},          {"success", flag},
                              {"iterations", integer},  {"operator_calls", integer},
                              {"solver_seconds", real}, {"risk", real}};
    for (const auto& metric : metrics_)
      std::ranges::copy(metric->quantities(), std::back_inserter(all));
    return all;
  }

  std::vector<std::string> headline() const override {
    if (std::ranges::count(quantities(), "fits_as_well", &Quantity::name) > 0) {
      return {"risk_mean",         "risk_mean_low",
              "risk_mean_high",    "bound_minimax",
              "bound_independent", "bound_independent_published",
              "bound_dependent",   "fits_as_well_rate",
              "psnr_mean",         "solver_seconds_median"};
    }
    return {"success_rate",
            "success_rate_low",
            "success_rate_high",
            "success_theory",
            "error_median",
            "error_theory",
            "error_bound_median",
            "error_bound_violations",
            "error_bound_published_median",
            "error_bound_published_violations",
            "psnr_mean",
            "ssim_mean",
            "solver_seconds_median"};
  }

  Demand demand() const override {
    Demand demand = solver_->demand().plus(problem_->operator_traits());
    demand.bytes += size_.vectors(2, 2);
    demand.bytes_each += album_.bytes(3) + problem_->signal().drawing_bytes();
    for (const auto& metric : metrics_) {
      const Demand more = metric->demand();
      demand.bytes += more.bytes;
      demand.bytes_each += more.bytes_each;
      demand.cost += more.cost;
    }
    if (const Index listed = problem_->signal().set().listed;
        listed > 0 && problem_->has_fixed_operator() && problem_->noise_level().bound == 0) {
      demand.distinct_trials = static_cast<double>(listed);
    }
    return demand;
  }

  Record trial(const Communicator& group, const TrialKey& key, ArraySink* sink) override {
    const Instance& instance = problem_->draw(group, key);
    Observation observation = instance.observation();
    std::optional<Vector> support;
    if (solver_->is_oracle())
      observation.support = &support.emplace(oracle_support(instance.truth));
    solver_->prepare();
    std::function<double(Vector)> watch;
    if (keeps_trace_) {
      watch = [&](Vector iterate) {
        instance.align(iterate);
        return instance.error(iterate);
      };
    }
    // An operator that adapts to its products has a state of its own.
    Solution solution = solve(*solver_, observation, watch, size_.A.adapts ? nullptr : bookmark());
    instance.align(solution.estimate);
    const double error = instance.error(solution.estimate);
    const double risk = std::pow(distance(solution.estimate, instance.truth), 2) / size_.N;
    if (sink != nullptr) {
      instance.save(*sink);
      sink->put("estimate", solution.estimate);
      for (const auto& [name, part] : solution.parts) sink->put(name, part);
      sink->put_shared("trace", solution.trace);
    }
    // An estimate within the threshold is a recovery, however long convergence would have taken.
    if (solution.status == Status::undecided && error <= tolerance_)
      solution.status = Status::iteration_limit;
    Record record{.status = solution.status,
                  .values = {std::isnan(error) ? HUGE_VAL : error, error <= tolerance_ ? 1.0 : 0.0,
                             static_cast<double>(solution.iterations),
                             static_cast<double>(solution.operator_calls), solution.seconds,
                             std::isnan(risk) ? HUGE_VAL : risk},
                  .message = solution.message,
                  .trace = std::move(solution.watched)};
    for (const auto& metric : metrics_)
      std::ranges::copy(metric->measure(instance, solution, key),
                        std::back_inserter(record.values));
    if (album_.wants(key)) keep_images(instance, solution, record);
    return record;
  }

  Row summarize(const Trials& trials) const override {
    const Index undecided = trials.undecided();
    const Index successes = std::ranges::count(trials.decided(success), 1.0);
    Row row{{"successes", successes}};
    add_estimate(row, "success_rate",
                 proportion(successes, trials.finished() - undecided - successes, undecided));
    for (std::size_t column = 0; const Quantity& quantity : quantities()) {
      const std::vector<double> values = trials.decided(column++);
      if (quantity.name == "success") continue;
      if (quantity.type == Quantity::Type::flag) {
        const Index holds = std::ranges::count(values, 1.0);
        add_estimate(row, quantity.name + "_rate",
                     proportion(holds, std::ranges::count(values, 0.0), undecided));
        continue;
      }
      if (quantity.name == "risk" || quantity.name == "psnr" || quantity.name == "ssim") {
        add_estimate(row, quantity.name + "_mean", estimate_mean(quantity.name, values, undecided));
      } else {
        // These two can be negative.
        const bool is_signed = quantity.name == "objective_value" || quantity.name == "concavity";
        add_estimate(
            row, quantity.name + "_median",
            is_signed ? median(values, undecided) : median_of_known(values, trials.finished()));
      }
    }
    append(row, count_error_bound_violations(quantities(), trials, tolerance_));
    row.emplace_back("objective", solver_->objective());
    row.emplace_back("success_rule", success_rule(tolerance_));
    return row;
  }

  Theory theory() const override {
    Theory theory = L1Theory(*problem_, *solver_)
                        .of_success(static_cast<Index>(problem_->signal().set().hull.k));
    std::vector<double> errors;
    if (problem_->is_exactly_linear() && problem_->nested_signal() != nullptr) {
      errors = solver_->predicted_errors(problem_->nested_signal()->atoms(problem_->N()));
    }
    theory.columns.emplace_back("error_theory", errors.empty() ? std::nan("") : errors.back());
    for (Index iteration = 0; keeps_trace_ && iteration < std::ssize(errors); ++iteration) {
      theory.samples["state_evolution"].push_back(
          {{"iteration", iteration + 1}, {"error", errors[iteration]}});
    }
    for (const auto& metric : metrics_) metric->add_theory(theory);
    return theory;
  }

 private:
  enum Column : std::uint8_t { error, success };

  Vector oracle_support(const Vector& truth) const {
    const Vector sparse = oracle_basis_ ? oracle_basis_->coefficients(truth) : truth.clone();
    Vector support = support_of(sparse);
    keep_only(largest_entries(sparse, oracle_entries_), support);
    return support;
  }

  static void keep_images(const Instance& instance, const Solution& solution, Record& record) {
    Album::add("x", instance.truth, record);
    Album::add("estimate", solution.estimate, record);
    if (instance.loss == Link::Loss::phase || !instance.has_columns) return;
    Vector back_projection(instance.A.domain());
    instance.A.adjoint(instance.y, back_projection);
    Album::add("back_projection", back_projection, record);
  }

  std::unique_ptr<Solver> solver_;
  ProblemSize size_;
  double tolerance_;
  bool keeps_trace_;
  Album album_;
  std::vector<std::unique_ptr<Metric>> metrics_;
  Index oracle_entries_;
  std::optional<LazyWavelet> oracle_basis_;
};

}  // namespace

Component<Experiment> recovery_experiment() {
  return {{"recovery",
           "Runs the solver, and measures its error, success, iterations and time.",
           {success_threshold_key(),
            Key::flag("trace", "false",
                      "Keeps every trial's error after each iteration, "
                      "which takes 50 bytes on the first rank."),
            Album::key("0", "x, the estimate and A'y")},
           recovery_sections()},
          construct<Recovery>};
}

}  // namespace phaseline
