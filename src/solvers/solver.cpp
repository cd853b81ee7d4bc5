#include "solvers/solver.hpp"

#include <algorithm>
#include <cmath>

#include "core/stopwatch.hpp"
#include "operators/wavelets/wavelet.hpp"
#include "solvers/stall_detector.hpp"

namespace phaseline {
namespace {

constexpr Index unlimited_iterations = 1'000'000'000'000'000'000;

Index get_default_iteration_limit(Index nominal_iterations) {
  if (nominal_iterations == 0) return unlimited_iterations;
  return std::max(nominal_iterations, std::min<Index>(100 * nominal_iterations, 1'000'000));
}

Index find_nominal_iterations(const Settings& settings) {
  for (const Declaration& solver : solvers().family().declarations) {
    if (solver.name != settings.text("solver.name")) continue;
    const auto key = std::ranges::find(solver.keys, "max_iterations", &Key::name);
    if (key != solver.keys.end()) return key->nominal_count;
  }
  return 0;
}

/// Returns the status for the first limit that a solve has reached, or `pending`. Collective.
Status check_limits(const StoppingRule& rule, const Communicator& group, Index iteration_count,
                    bool is_out_of_calls, double seconds) {
  if (iteration_count >= rule.max_iterations || is_out_of_calls) return Status::iteration_limit;
  if (iteration_count >= rule.get_iteration_limit()) return Status::undecided;
  const bool is_late = std::isfinite(rule.max_seconds) && group.max(seconds) >= rule.max_seconds;
  return is_late ? Status::time_limit : Status::pending;
}

std::string describe_default_limit(const std::string& key, const Solution& solution) {
  return fmt::format(
      "the solver was still improving after {} iterations and {} products, at the limit that "
      "applies without {}; set that key to run longer, or to count the trial by its error",
      solution.iterations, solution.operator_calls, key);
}

}  // namespace

std::unique_ptr<Iteration> answer_at_once(Vector estimate) {
  struct Answer : Iteration {
    Vector x;
    explicit Answer(Vector given) : x(std::move(given)) {}
    Progress step() override { return {0}; }
    Vector estimate() override { return x.clone(); }
  };
  return std::make_unique<Answer>(std::move(estimate));
}

StoppingRule::StoppingRule(const Settings& settings)
    : tolerance(settings.real_or("solver.tolerance", 0)),
      max_iterations(settings.has("solver.max_iterations")
                         ? settings.integer("solver.max_iterations")
                         : unlimited_iterations),
      max_calls(settings.real_or("solver.max_calls", HUGE_VAL)),
      max_seconds(settings.real_or("solver.max_seconds", HUGE_VAL)),
      has_iteration_budget(settings.has("solver.max_iterations")),
      has_product_budget(settings.has("operator.max_products")),
      nominal_iterations(find_nominal_iterations(settings)) {
  if (settings.has("solver.max_stalled_iterations"))
    max_stalled_iterations = settings.integer("solver.max_stalled_iterations");
}

std::vector<Key> StoppingRule::add_keys(std::vector<Key> keys, std::string tolerance,
                                        const std::string& nominal_iterations,
                                        const std::string& residual) {
  const auto nominal_count = static_cast<Index>(std::stod(nominal_iterations));
  keys.push_back(Key::real("tolerance", std::move(tolerance), {0, 1, true, true},
                           "Stops once this bounds " + residual + "."));
  keys.push_back(Key::integer(
      "max_iterations", "", {1, 1e12},
      fmt::format("A budget: stops after this many, with the status iteration_limit. Without it, a "
                  "trial that still improves after {} is undecided.",
                  get_default_iteration_limit(nominal_count))));
  keys.back().nominal_count = nominal_count;
  keys.push_back(Key::integer("max_stalled_iterations", "", {1, 1e12},
                              "Replaces the default stall rule: stops when this many iterations "
                              "lower the least residual by under 1%, with the status stalled."));
  return keys;
}

Index StoppingRule::get_iteration_limit() const {
  return has_iteration_budget ? max_iterations : get_default_iteration_limit(nominal_iterations);
}

ProblemSize::ProblemSize(const Settings& settings)
    : N(settings.real("problem.N")),
      m(settings.real("problem.m")),
      field(field_of(settings, "signal.complex")),
      A(make_ensemble(settings)->traits()),
      ranks(group_size(settings)) {
  if (!settings.is_on("in_coefficients")) return;
  const double share = N / static_cast<double>(Levels(settings).padded_size());
  N = std::round(N / share);
  A.column_energy *= share;
  A.independent_entries = A.independent_entries && share == 1;
  A.stores_columns = false;
  A.product_cost += Wavelet::cost(settings);
}

double ProblemSize::vectors(double like_x, double like_y) const {
  return sizeof(double) * (like_x * N * static_cast<double>(reals_per_entry(field)) +
                           like_y * m * static_cast<double>(reals_per_entry(A.field)));
}

Solver::Solver(const Settings& settings) : rule_(settings), size_(settings) {}

void keep_calls(State& state, const Operator& A, Index earlier) {
  Index calls = A.calls() - earlier;
  state.keep(calls);
  A.count_calls(earlier + calls - A.calls());
}

Solution solve(const Solver& solver, const Observation& observation,
               const std::function<double(Vector)>& watch, Bookmark* bookmark) {
  const StoppingRule& rule = solver.rule();
  const Stopwatch clock;
  const Communicator& group = observation.y.space().group;
  const Index earlier_calls = observation.A.calls();
  const std::shared_ptr<Iteration> iteration = solver.start(observation);
  std::vector<double> trace;
  StallDetector stall(rule);
  std::vector<double> watched;
  double offset = 0;  // the time of earlier jobs, less that of watching
  const Listing own = bookmark != nullptr ? iteration->listing() : nullptr;
  Resumable loop(own ? bookmark : nullptr, group, [&](State& state) {
    double seconds = clock.seconds() + offset;
    state.keep(trace, watched, stall, seconds);
    offset = seconds - clock.seconds();
    own(state);
    keep_calls(state, observation.A, earlier_calls);
  });
  const auto is_out_of_calls = [&] {
    return static_cast<double>(observation.A.calls() - earlier_calls) >= rule.max_calls;
  };
  const auto judge = [&](const Progress& progress) {
    constexpr double runaway = 1e12;
    if (!(progress.residual < runaway)) return Status::diverged;
    if (progress.residual <= rule.tolerance || progress.finished) return Status::ok;
    stall.add_iteration(progress);
    if (progress.exhausted || stall.has_stalled(trace, iteration->patience()))
      return Status::stalled;
    return check_limits(rule, group, std::ssize(trace), is_out_of_calls(),
                        clock.seconds() + offset);
  };

  Status status = Status::pending;
  std::string limit_key = "solver.max_iterations";
  try {
    while (status == Status::pending) {
      loop.between_steps();
      const Progress progress = iteration->step();
      trace.push_back(progress.residual);
      if (watch) {
        const Stopwatch pause;
        watched.push_back(watch(iteration->estimate()));
        offset -= pause.seconds();
      }
      status = judge(progress);
    }
  } catch (const OutOfProducts&) {
    limit_key = "operator.max_products";
    status =
        rule.has_product_budget || is_out_of_calls() ? Status::iteration_limit : Status::undecided;
  }
  if (status == Status::undecided && stall.has_stalled_at_limit(trace, iteration->patience()))
    status = Status::stalled;
  Solution solution{.estimate = iteration->estimate(),
                    .status = status,
                    .iterations = std::ssize(trace),
                    .operator_calls = observation.A.calls() - earlier_calls,
                    .trace = std::move(trace),
                    .watched = std::move(watched)};
  iteration->amend(solution);
  if (solution.status == Status::undecided && solution.message.empty())
    solution.message = describe_default_limit(limit_key, solution);
  if (solution.traced) solution.traced->tape().hold(iteration);
  solution.seconds = clock.seconds() + offset;
  return solution;
}

}  // namespace phaseline
