#include <cmath>

#include "core/memory.hpp"
#include "experiments/crossing_search.hpp"
#include "experiments/l1_theory.hpp"
#include "experiments/search_domain.hpp"
#include "experiments/transition.hpp"
#include "io/axis.hpp"

namespace phaseline {
namespace {

/// Adds the columns of one crossing, with `prefix` before each name.
void add_crossing(Row& row, const std::string& prefix, const LogisticFit& fit) {
  add_estimate(row, prefix + "midpoint", fit.midpoint);
  add_estimate(row, prefix + "width", fit.width);
  const char* trend = fit.rises ? "rises" : "falls";
  append(row, {{prefix + "trend", std::isnan(fit.midpoint.value) ? "" : trend},
               {prefix + "floor", fit.floor},
               {prefix + "ceiling", fit.ceiling}});
}

class FittedTransition : public Experiment {
 public:
  explicit FittedTransition(const Settings& settings)
      : settings_(settings),
        along_(settings.text("transition.along")),
        domain_(settings),
        search_{.low = domain_.get_low(),
                .high = domain_.get_high(),
                .logarithmic = domain_.is_logarithmic(),
                .step = domain_.get_step(),
                .precision = settings.real("transition.precision"),
                .absolute_precision = settings.real("transition.absolute_precision"),
                .constrain = [this](double position) { return domain_.constrain(position); }},
        quantities_(domain_.make_recovery(search_.high)->quantities()) {
    quantities_.insert(quantities_.begin(), {"position", Quantity::Type::real});
  }
  FittedTransition(const FittedTransition&) = delete;
  FittedTransition& operator=(const FittedTransition&) = delete;

  std::vector<Quantity> quantities() const override { return quantities_; }

  std::vector<std::string> headline() const override {
    return {"midpoint", "midpoint_low",    "midpoint_high",       "midpoint_theory",     "width",
            "crossing", "second_midpoint", "second_midpoint_low", "second_midpoint_high"};
  }

  Demand demand() const override { return domain_.get_demand(); }
  bool is_adaptive() const override { return true; }

  std::vector<Proposal> propose(const Trials& trials) const override {
    const Index settled = CrossingSearch::round_of(trials.unbroken()).first;
    const std::vector<CrossingSearch::Outcome> all = get_outcomes(trials);
    return search_.propose(std::span(all).first(settled));
  }

  void aim(double position) override {
    if (position == position_) return;
    recovery_.reset();
    position_ = std::nan("");
    recovery_ = domain_.make_recovery(position);
    position_ = position;
  }

  Record trial(const Communicator& group, const TrialKey& key, ArraySink* sink) override {
    if (position_ < search_.low || position_ > search_.high) check_memory(group);
    recovery_->use(bookmark());
    Record record = recovery_->trial(group, key, sink);
    // Which metrics apply can depend on the position.
    const std::vector<Quantity> measured = recovery_->quantities();
    std::vector<double> values{position_};
    for (const Quantity& quantity : std::span(quantities_).subspan(1)) {
      const auto column = std::ranges::find(measured, quantity) - measured.begin();
      values.push_back(column < std::ssize(record.values) ? record.values[column] : std::nan(""));
    }
    record.values = std::move(values);
    return record;
  }

  Row summarize(const Trials& trials) const override {
    const CrossingSearch::Verdict verdict = search_.conclude(get_outcomes(trials));
    Row row;
    add_crossing(row, "", verdict.fit);
    append(row,
           {{"crossing", CrossingSearch::finding_names[static_cast<std::size_t>(verdict.finding)]},
            {"scale", search_.logarithmic ? "log" : "linear"},
            {"range_low", verdict.range_low},
            {"range_high", verdict.range_high}});
    if (verdict.second_fit) add_crossing(row, "second_", *verdict.second_fit);
    const Settings there = domain_.get_settings(search_.high);
    row.emplace_back("objective", fmt::format("{} (at {} = {})", solvers().make(there)->objective(),
                                              along_, search_.high));
    row.emplace_back("success_rule", success_rule(there.real("recovery.threshold")));
    return row;
  }

  Theory theory() const override {
    const Settings there = domain_.get_settings(search_.high);
    const L1Theory l1(Problem(there), *solvers().make(there));
    const bool follows = std::ranges::any_of(
        settings_.within({"problem", "signal", "operator", "noise"}).values(),
        [](const auto& setting) {
          return is_deferred(setting.second) && setting.first != "operator.degree";
        });
    if (along_ == "k" && !follows) return l1.of_threshold();
    if (along_ == "m" && !follows && there.has("problem.k"))
      return l1.of_measurements(there.integer("problem.k"));
    return {.columns = {{"theory", "none"}, {"midpoint_theory", std::nan("")}}};
  }

 private:
  enum Column : std::uint8_t { position, error, success };

  /// Only the initial range was checked against the memory before the run. Collective.
  void check_memory(const Communicator& group) const {
    const double bytes = recovery_->demand().bytes_per_rank(group.size());
    if (bytes <= demand().bytes_per_rank(group.size())) return;
    if (const double available = memory_per_rank(group); bytes > available) {
      throw Error("the search widened its range to {} = {}, which needs {} on a rank that has {}",
                  along_, position_, format_bytes(bytes), format_bytes(available));
    }
  }

  std::vector<CrossingSearch::Outcome> get_outcomes(const Trials& trials) const {
    std::vector<CrossingSearch::Outcome> all;
    for (Index trial = 0; trial < trials.size(); ++trial) {
      if (trials.is_pending(trial)) continue;
      all.push_back(
          {domain_.normalize_stored_position(trials.values(position)[trial]), std::nullopt});
      if (is_decided(trials.status()[trial]))
        all.back().success = trials.values(success)[trial] == 1;
    }
    return all;
  }

  Settings settings_;
  std::string along_;
  SearchDomain domain_;
  CrossingSearch search_;
  std::vector<Quantity> quantities_;
  double position_ = std::nan("");
  std::unique_ptr<Experiment> recovery_;
};

}  // namespace

std::unique_ptr<Experiment> fitted_transition(const Settings& settings) {
  return std::make_unique<FittedTransition>(settings);
}

}  // namespace phaseline
