#include "formulas/generalization.hpp"

#include <numbers>
#include <numeric>

#include "core/stop.hpp"
#include "experiments/catalogue.hpp"
#include "experiments/experiment.hpp"
#include "experiments/learning/regression.hpp"
#include "geometry/net.hpp"
#include "operators/whole_matrix.hpp"

namespace phaseline {
namespace {

constexpr std::array generalization_columns{"empirical_loss",
                                            "expected_loss",
                                            "expected_loss_low",
                                            "expected_loss_high",
                                            "gap",
                                            "gap_low",
                                            "gap_high",
                                            "frobenius_product",
                                            "spectral_product",
                                            "lipschitz_bound",
                                            "lipschitz_sampled",
                                            "operator_norm",
                                            "largest_loss",
                                            "bound_published",
                                            "bound",
                                            "bound_net",
                                            "net_centres",
                                            "vacuous",
                                            "samples_needed",
                                            "log10_samples_needed",
                                            "training_pairs",
                                            "validation_pairs"};

/// The rows of a file are a sample, so the gap needs rows that training has not seen.
void hold_out_file_rows(Settings& point) {
  if (point.text("signal.name") != "file" || !point.has("signal.count")) return;
  constexpr double held_out_share = 0.1;
  if (point.real("signal.count") * held_out_share < 1) {
    throw SettingError("signal.path",
                       "it has {} rows, but the gap is measured on a tenth of them; give at least "
                       "10, or use signal.name = dataset with a larger signal.held_out",
                       point.integer("signal.count"));
  }
  point.set("signal.name", "dataset");
  point.set("signal.split", "test");
  point.set("signal.held_out", held_out_share);
}

Settings dense_only(Settings settings) {
  if (settings.text("network.name") != "dense")
    throw SettingError("network.name", "the bounds are for dense networks");
  return settings;
}

class Generalization : public Experiment {
 public:
  explicit Generalization(const Settings& settings)
      : regression_(dense_only(settings)),
        zeta_(settings.real("generalization.zeta")),
        net_samples_(settings.integer("generalization.net_samples")),
        net_centres_(settings.integer("generalization.net_centres")),
        hull_(regression_.problem().signal().set().hull),
        eta_(regression_.problem().noise_level().bound) {}

  std::vector<Quantity> quantities() const override {
    std::vector<Quantity> all;
    for (const std::string name : generalization_columns) {
      const auto type = name == "net_centres" ? Quantity::Type::integer : Quantity::Type::real;
      all.push_back({name, name == "vacuous" ? Quantity::Type::flag : type});
    }
    return all;
  }

  std::vector<std::string> headline() const override {
    std::vector<std::string> names{"empirical_loss_median",  "gap_median",
                                   "lipschitz_bound_median", "bound_median",
                                   "bound_net_median",       "bound_published_median"};
    if (regression_.problem().has_data_set()) names.insert(names.begin(), "training_pairs_median");
    if (has_bounds())
      names.insert(names.end(), {"vacuous", "violations", "bound_published_violations"});
    return names;
  }

  Demand demand() const override {
    Demand demand = regression_.demand();
    const auto& layers = regression_.architecture().layers();
    const auto inputs = static_cast<double>(layers.front().inputs);
    const auto outputs = static_cast<double>(layers.back().outputs);
    demand.bytes_each += 3 * sizeof(double) * inputs * outputs;
    if (has_bounds()) {
      const auto samples = static_cast<double>(net_samples_);
      demand.bytes += sizeof(double) * samples * (inputs + outputs + 2);
      demand.bytes_each +=
          sizeof(double) * static_cast<double>(net_centres_ + 4096) * (inputs + outputs);
      demand.cost += 0.02 * (inputs + outputs) * static_cast<double>(net_centres_) *
                     (samples + 0.2 * static_cast<double>(regression_.plan().samples));
    }
    return demand;
  }

  Record trial(const Communicator& group, const TrialKey& key, ArraySink* sink) override {
    Trainer trainer = regression_.begin(group, key);
    train(group, trainer);
    const Network<float>& network = trainer.state().network;
    if (sink != nullptr) save(network, *sink);
    std::map<std::string, double> values;
    Record record{trainer.status(), {}};
    if (record.status == Status::ok) {
      values = measure(group, network);
    } else {
      record.message = "training diverged; lower train.rate";
    }
    for (const char* name : generalization_columns)
      record.values.push_back(values.contains(name) ? values[name] : std::nan(""));
    return record;
  }

  Row summarize(const Trials& trials) const override {
    const auto column = [&](std::string_view name) {
      return trials.decided(std::ranges::find(generalization_columns, name) -
                            generalization_columns.begin());
    };
    Row row;
    for (const std::string name : generalization_columns) {
      if (name.ends_with("_low") || name.ends_with("_high") || name == "vacuous" ||
          name == "net_centres")
        continue;
      add_estimate(row, name + "_median", median_of_known(column(name), trials.finished()));
    }
    const std::vector<double> gaps = column("gap_low");
    const auto count_violations = [&](const std::vector<double>& bounds) {
      return std::transform_reduce(gaps.begin(), gaps.end(), bounds.begin(), Index{0}, std::plus(),
                                   [](double gap, double bound) { return gap > bound ? 1 : 0; });
    };
    std::vector<double> least_bounds = column("bound");
    std::ranges::transform(least_bounds, column("bound_net"), least_bounds.begin(),
                           [](double a, double b) { return std::fmin(a, b); });
    append(row, {{"vacuous", std::ranges::count(column("vacuous"), 1.0)},
                 {"violations", count_violations(least_bounds)}});
    for (const std::string name : {"bound", "bound_net", "bound_published"})
      row.emplace_back(name + "_violations", count_violations(column(name)));
    return row;
  }

  Theory theory() const override {
    return {.columns = {{"samples", regression_.plan().samples},
                        {"parameters", regression_.architecture().parameters()},
                        {"floor_published", has_bounds() ? 4 * eta_ : std::nan("")}}};
  }

 private:
  void train(const Communicator& group, Trainer& trainer) const {
    Resumable loop(bookmark(), group, [&now = trainer.state()](State& state) {
      state.keep(now.network.parameters, now.optimizer.first, now.optimizer.second, now.step,
                 now.first_loss, now.recent_loss);
    });
    while (trainer.status() == Status::pending) {
      loop.between_steps();
      regression_.step(trainer);
    }
  }

  bool has_bounds() const {
    return regression_.problem().is_linear() && std::isfinite(eta_) && std::isnormal(hull_.radius);
  }

  /// Training gives y a unit of its own. The bounds need the map with both in that of x.
  Network<double> in_one_unit(const Network<float>& network) const {
    Network<double> f = network.in_double();
    f.architecture.layers().front().transposed_weights(f.parameters.data()) *=
        regression_.scales().x / regression_.scales().y;
    return f;
  }

  std::map<std::string, double> measure(const Communicator& group,
                                        const Network<float>& network) const {
    // The bounds hold for any network, however often training has repeated these pairs' rows.
    const PairSample training =
        regression_.select_independent_pairs("training", regression_.plan().samples);
    const PairSample validation =
        regression_.select_independent_pairs("validation", regression_.validation_samples());
    const auto n = static_cast<double>(training.count);
    const Losses seen = regression_.losses(network, training);
    const Estimate fresh = regression_.losses(network, validation).mean;
    const double below = fresh.low - seen.mean.value;
    const double above = fresh.high - seen.mean.value;
    const Network<double> f = in_one_unit(network);
    const std::vector<double> A = whole_real_matrix(regression_.A());
    const GeneralizationBound bound{
        .signals = hull_,
        .lipschitz = lipschitz_bound(f),
        .operator_norm = spectral_norm(view(std::span(A), regression_.A().range().reals())),
        .eta = eta_,
        .offset = regression_.scales().x *
                  f(Batch<double>::Zero(regression_.A().range().reals(), 1)).norm(),
        .zeta = zeta_};
    constexpr Index probes = 128;
    std::map<std::string, double> values{
        {"training_pairs", n},
        {"validation_pairs", static_cast<double>(validation.count)},
        {"empirical_loss", seen.mean.value},
        {"expected_loss", fresh.value},
        {"expected_loss_low", fresh.low},
        {"expected_loss_high", fresh.high},
        {"gap", std::abs(fresh.value - seen.mean.value)},
        {"gap_low", std::max({below, -above, 0.0})},
        {"gap_high", std::max(-below, above)},
        {"frobenius_product", product_of_norms(f, WeightNorm::frobenius)},
        {"spectral_product", product_of_norms(f, WeightNorm::spectral)},
        {"lipschitz_bound", bound.lipschitz},
        {"lipschitz_sampled",
         sampled_lipschitz(f,
                           regression_.scales().y / regression_.scales().x *
                               regression_.examples("probes", {0, probes}).inputs.cast<double>())},
        {"operator_norm", bound.operator_norm}};
    if (!has_bounds()) return values;

    const double corrected = std::exp(bound.log_corrected(n));
    const double log_needed = bound.log_samples_for(bound.largest_loss());
    values.insert({{"largest_loss", bound.largest_loss()},
                   {"bound_published",
                    std::exp(bound.log_published(n, values["frobenius_product"], seen.largest))},
                   {"bound", corrected},
                   {"vacuous", corrected >= bound.largest_loss() ? 1 : 0},
                   {"samples_needed", std::ceil(std::exp(log_needed))},
                   {"log10_samples_needed", log_needed / std::numbers::ln10}});
    if (net_samples_ > 0)
      std::tie(values["bound_net"], values["net_centres"]) = net_bound(group, bound, training);
    return values;
  }

  /// The bound, and the centres that it takes.
  std::pair<double, double> net_bound(const Communicator& group, const GeneralizationBound& bound,
                                      const PairSample& training) const {
    const Operator& A = regression_.A();
    const PairSample held_out = regression_.select_independent_pairs("net", net_samples_);
    const Net net = farthest_point_net(
        group, regression_.pairs(held_out, even_share(held_out.count, group.rank(), group.size())),
        A.domain().reals() + A.range().reals(), 0, net_centres_);
    std::vector<Index> sizes;
    for (Index size = net.centres.size(); size > 0; size = 3 * size / 4) sizes.push_back(size);
    const auto n = static_cast<double>(training.count);
    // Rounding must not push a sample out of a ball of radius zero.
    const auto radius = [&](Index size) { return net.radii[size - 1] + 1e-12 * hull_.radius; };
    const auto with = [&](Index size, double uncovered) {
      return bound.from_net(n, static_cast<double>(size), radius(size), uncovered,
                            static_cast<double>(sizes.size()));
    };
    // The bound holds for all sizes at once, so any rule may choose. This one guesses what is
    // missed.
    const Index best = std::ranges::min(sizes, {}, [&](Index size) {
      return with(size, 0.1 * static_cast<double>(size) / static_cast<double>(held_out.count));
    });
    Index missed = 0;
    regression_.for_each_block(training.count, [&](Range part) {
      missed += net.uncovered(regression_.pairs(training, part), best, radius(best));
    });
    return {with(best, group.sum(static_cast<double>(missed)) / n), best};
  }

  void save(const Network<float>& network, ArraySink& sink) const {
    const Eigen::VectorXd parameters = in_one_unit(network).parameters;
    sink.put_shared("parameters", flat(parameters));
    sink.put_shared("scale", std::array{regression_.scales().x});
    sink.put_shared("A_columns", whole_real_matrix(regression_.A()));
  }

  Regression regression_;
  double zeta_;
  Index net_samples_;
  Index net_centres_;
  SparseBall hull_;
  double eta_;
};

}  // namespace

Component<Experiment> generalization_experiment() {
  return {
      {"generalization",
       "Trains a regressor in each trial, and sets the gap between its losses beside the bounds.",
       {Key::real("zeta", "0.05", {0, 1, true, true}, "The probability that each bound may fail."),
        Key::integer("net_samples", "2e4", {0, 2e9},
                     "The fresh pairs that the net is built on, at most one for each validation "
                     "row of a data set; 0 for no net."),
        Key::integer("net_centres", "2000", {1, 1e5}, "The most centres that it gets.")},
       training_sections(),
       {},
       hold_out_file_rows},
      construct<Generalization>};
}

}  // namespace phaseline
