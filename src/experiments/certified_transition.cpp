#include <cmath>

#include "experiments/l1_theory.hpp"
#include "experiments/threshold_statistics.hpp"
#include "experiments/transition.hpp"
#include "geometry/threshold_search.hpp"
#include "geometry/threshold_walk.hpp"
#include "io/axis.hpp"
#include "operators/equilibration.hpp"
#include "solvers/l1/pivoting.hpp"

namespace phaseline {
namespace {

class CertifiedTransition : public Experiment {
 public:
  explicit CertifiedTransition(const Settings& settings)
      : Experiment(std::make_shared<Problem>(settings)),
        settings_(settings),
        solver_(solvers().make(settings)),
        size_(settings) {
    coefficients_ = *solver_->l1_program();
    guess_ = L1Theory(*problem_, *solver_).gaussian_threshold();
    plan_ = SearchPlan::around(guess_, settings.integer("transition.resolution"),
                               settings.integer("transition.probe_products"));
    if (settings.has("transition.start")) plan_.start = settings.integer("transition.start");
    walks_ = chooses_pivoting(settings, "transition.method", "walk", size_,
                              search_demand(size_, plan_).cost);
  }

  std::vector<Quantity> quantities() const override {
    using enum Quantity::Type;
    return {{"critical_k", integer},
            {"recovered_k", integer},
            {"failed_k", integer},
            {"undecided_k", integer},
            {"operator_calls", integer}};
  }

  std::vector<std::string> headline() const override {
    return {"midpoint",     "midpoint_low",    "midpoint_high", "bracket_low",
            "bracket_high", "midpoint_theory", "width"};
  }

  Demand demand() const override {
    Demand demand = (walks_ ? pivoting_demand(size_) : search_demand(size_, plan_)).plus(size_.A);
    demand.bytes += size_.vectors(1.5, 0);
    demand.choices = {{"transition.method", walks_ ? "walk" : "search"}};
    return demand;
  }

  Record trial(const Communicator& group, const TrialKey& key, ArraySink* sink) override {
    const Operator& A = problem_->draw_operator(group, key);
    const NestedSupport support = problem_->draw_support(A.domain(), key);
    const RowEquilibration rows(A, size_.A);
    const RecoveryQuestion question{rows.get_operator(), support, coefficients_};
    const Index earlier_calls = A.calls();
    Threshold threshold = walks_ ? walk_to_threshold(question, guess_)
                                 : search_for_threshold(question, size_.A, plan_,
                                                        size_.A.adapts ? nullptr : bookmark());
    if (threshold.dual) rows.scale_rows(*threshold.dual);
    const auto recovered = static_cast<double>(threshold.recovered);
    Record record{Status::ok,
                  {threshold.is_exact() ? recovered : std::nan(""), recovered,
                   static_cast<double>(threshold.failed),
                   threshold.undecided ? static_cast<double>(*threshold.undecided) : std::nan(""),
                   static_cast<double>(A.calls() - earlier_calls)}};
    const bool must_be_exact = walks_ || threshold.failed > problem_->N();
    if (threshold.failed - threshold.recovered > (must_be_exact ? 1 : plan_.resolution)) {
      record.status = Status::undecided;
      record.message = "k* is not bracketed to transition.resolution";
    }
    if (sink != nullptr) save(A, support, threshold, key, *sink);
    return record;
  }

  Row summarize(const Trials& trials) const override {
    std::vector<Bracket> brackets;
    brackets.reserve(trials.size());
    for (Index trial = 0; trial < trials.size(); ++trial) {
      const Status status = trials.status()[trial];
      if (status == Status::crashed) {
        brackets.push_back({0, static_cast<double>(problem_->N() + 1), false});
      } else if (status != Status::pending) {
        brackets.push_back({trials.values(recovered_k)[trial], trials.values(failed_k)[trial],
                            is_decided(status)});
      }
    }
    const ThresholdStatistics statistics = threshold_statistics(brackets, problem_->N());
    Row row;
    add_estimate(row, "midpoint", statistics.midpoint);
    add_estimate(row, "width", statistics.width);
    const std::optional<Bracket>& bracket = statistics.median_bracket;
    append(row, {{"crossing", bracket ? "bracketed" : "certified"}, {"trend", "falls"}});
    if (bracket)
      append(row, {{"bracket_low", bracket->recovered}, {"bracket_high", bracket->failed}});
    row.emplace_back("objective", solver_->objective());
    row.emplace_back("success_rule", "x is the unique minimiser, by certificate");
    return row;
  }

  Theory theory() const override { return L1Theory(*problem_, *solver_).of_threshold(); }

 private:
  enum Column : std::uint8_t { critical_k, recovered_k, failed_k };

  /// The first instance that fails, with the evidence.
  void save(const Operator& A, const NestedSupport& support, const Threshold& threshold,
            const TrialKey& key, ArraySink& sink) const {
    const Index k = std::min(threshold.failed, problem_->N());
    Problem(settings_.with("problem.k", k)).measure(A, key).save(sink);
    sink.note("k", k);
    sink.put("signs", support.signs);
    sink.put_order("support_order", A.domain(), support.position);
    const Vector zero(A.range());  // proves k = 0
    sink.put("recovery_certificate", threshold.dual ? *threshold.dual : zero);
    if (threshold.descent) sink.put("failure_certificate", *threshold.descent);
  }

  Settings settings_;
  std::unique_ptr<Solver> solver_;
  ProblemSize size_;
  Coefficients coefficients_{};
  double guess_ = 0;
  SearchPlan plan_{};
  bool walks_ = false;
};

}  // namespace

std::string obstacle_to_certificates(const Settings& settings) {
  if (settings.text("transition.along") != "k") return "transition.along = k";
  if (settings.text("solver.name") != "basis_pursuit") return "basis_pursuit";
  if (std::ranges::any_of(settings.values(),
                          [](const auto& setting) { return is_deferred(setting.second); })) {
    return "that no other key follows k";
  }
  if (settings.has("solver.max_calls") || settings.has("solver.max_seconds"))
    return "a solver with no budget";
  const Problem problem(settings.with("problem.k", Index{0}));
  if (!problem.is_exactly_linear() || problem.nested_signal() == nullptr)
    return "a sparse signal, a linear link and no noise";
  if (problem.operator_traits().limited) {
    throw SettingError("operator.max_products",
                       "certificates need unlimited products, so at least m + N = {}; or use "
                       "transition.method = fit",
                       problem.m() + problem.N());
  }
  return "";
}

std::unique_ptr<Experiment> certified_transition(const Settings& settings) {
  return std::make_unique<CertifiedTransition>(settings.with("problem.k", Index{0}));
}

}  // namespace phaseline
