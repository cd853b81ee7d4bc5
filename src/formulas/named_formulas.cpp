#include "formulas/named_formulas.hpp"

#include <cmath>
#include <numbers>

#include "core/errors.hpp"
#include "formulas/covering.hpp"
#include "formulas/dictionary_bounds.hpp"
#include "formulas/generalization.hpp"
#include "formulas/generative.hpp"
#include "formulas/l1_curve.hpp"
#include "formulas/l1_exact_law.hpp"
#include "formulas/levels.hpp"
#include "formulas/measurements.hpp"

namespace phaseline {
namespace {

constexpr double largest = 2147483647;

Key coefficients_key() {
  return Key::choice("signal", "signed", {coefficient_names.begin(), coefficient_names.end()},
                     "What is known of the nonzero entries.");
}

Coefficients coefficients(const Settings& settings) {
  return static_cast<Coefficients>(std::ranges::find(coefficient_names, settings.text("signal")) -
                                   coefficient_names.begin());
}

Row l1_curve(const Settings& settings) {
  const double delta = settings.real("delta");
  return {{"signal", settings.at("signal")},
          {"delta", delta},
          {"rho", l1_critical_rho(delta, coefficients(settings))}};
}

Index sparsity(const Settings& settings) {
  const Index k = settings.integer("k");
  if (k > settings.integer("N"))
    throw SettingError("k", "k = {} exceeds N = {}", k, settings.integer("N"));
  return k;
}

SparseBall sparse_ball(const Settings& settings) {
  return {.N = settings.real("N"), .k = static_cast<double>(sparsity(settings))};
}

Row covering(const Settings& settings) {
  const SparseBall set = sparse_ball(settings);
  const double radius = settings.real("radius");
  return {{"N", settings.at("N")},
          {"k", settings.at("k")},
          {"radius", radius},
          {"log_lower", log_covering_lower(set, radius)},
          {"log_upper", log_covering_upper(set, radius)}};
}

Row generalization(const Settings& settings) {
  const GeneralizationBound bound{.signals = sparse_ball(settings),
                                  .lipschitz = settings.real("lipschitz"),
                                  .operator_norm = settings.real("operator_norm"),
                                  .eta = settings.real("eta"),
                                  .offset = settings.real("offset"),
                                  .zeta = settings.real("zeta")};
  const double samples = settings.real("samples");
  const double most = bound.largest_loss();
  const double log_bound = bound.log_corrected(samples);
  const double log_published = bound.log_published(samples, bound.lipschitz, most);
  const double log_needed = bound.log_samples_for(settings.real("target"));
  Row row(settings.values().begin(), settings.values().end());
  row.insert(row.end(), {{"largest_loss", most},
                         {"bound", std::exp(log_bound)},
                         {"log_bound", log_bound},
                         {"bound_published", std::exp(log_published)},
                         {"log_bound_published", log_published},
                         {"vacuous", Index{log_bound >= std::log(most) ? 1 : 0}},
                         {"log10_samples_needed", log_needed / std::numbers::ln10}});
  return row;
}

Row measurements(const Settings& settings) {
  const SparseBall set = sparse_ball(settings);
  Row row{{"N", settings.at("N")}, {"k", settings.at("k")}};
  std::ranges::copy(predicted_measurements(set.N, set.k), std::back_inserter(row));
  return row;
}

Row coherence_bound(const Settings& settings) {
  const double eta = settings.real("eta");
  const double epsilon = settings.real("epsilon");
  if (epsilon < eta) throw SettingError("epsilon", "the bound needs epsilon >= eta = {}", eta);
  const double factor = coherence_factor(settings.real("coherence"), settings.real("k"));
  Row row(settings.values().begin(), settings.values().end());
  row.emplace_back("factor", factor);
  row.emplace_back("bound", factor * (eta + epsilon));
  return row;
}

Row dictionary_risk(const Settings& settings) {
  const double N = settings.real("N");
  const double length = settings.real("length");
  if (length > N) throw SettingError("length", "an atom cannot be longer than N = {}", N);
  const DictionaryBounds bounds{N, length, N - length + 1, settings.real("radius"),
                                settings.real("sigma")};
  Row row(settings.values().begin(), settings.values().end());
  row.insert(row.end(), {{"bound_dependent", bounds.dependent()},
                         {"bound_independent", bounds.independent()},
                         {"bound_independent_published", bounds.independent_published()},
                         {"bound_minimax", bounds.minimax()}});
  return row;
}

Row levels(const Settings& settings) {
  Settings problem;
  for (const std::string key : {"shape", "sparsities"})
    problem.set("problem." + key, settings.at(key));
  problem.set("problem.N", Index{1});
  const Levels model(problem);
  std::array<Index, 3> bands{};
  for (std::size_t axis = 0; axis < bands.size(); ++axis) {
    const std::string key = fmt::format("k{}", axis + 1);
    const Index most = axis < model.sides().size() ? model.steps() + 1 : 1;
    if (settings.integer(key) > most) throw SettingError(key, "this side has {} bands", most);
    bands[axis] = settings.integer(key) - 1;
  }
  Row row(settings.values().begin(), settings.values().end());
  row.insert(row.end(), {{"s", model.sparsity()},
                         {"alpha", model.alpha()},
                         {"beta", model.beta()},
                         {"M_fourier", model.demand_of(bands, false)},
                         {"M_walsh", model.demand_of(bands, true)}});
  return row;
}

Row spurious_point(const Settings& settings) {
  const Index depth = settings.integer("depth");
  return {{"depth", depth},
          {"linear", spurious_ratio(depth, false)},
          {"magnitude", spurious_ratio(depth, true)}};
}

Row mean_width(const Settings& settings) {
  Row row(settings.values().begin(), settings.values().end());
  row.emplace_back("bound", mean_width_bound(settings.real("width"), settings.real("m"),
                                             settings.real("epsilon")));
  return row;
}

Row l1_exact(const Settings& settings) {
  const Index N = settings.integer("N");
  const Index m = settings.integer("m");
  const Index k = sparsity(settings);
  return {{"N", N}, {"m", m}, {"k", k}, {"success", l1_success_probability(N, m, k)}};
}

Row l1_midpoint(const Settings& settings) {
  const Index N = settings.integer("N");
  const Index m = settings.integer("m");
  const ThresholdLaw law = l1_threshold_law(N, m);
  return {{"N", N}, {"m", m}, {"midpoint", law.midpoint}, {"width", law.width}};
}

}  // namespace

const std::vector<NamedFormula>& named_formulas() {
  static const Key N = Key::integer("N", "", {1, largest}, "Unknowns.");
  static const Key m = Key::integer("m", "", {1, largest}, "Measurements.");
  static const Key any_N = Key::integer("N", "", {1, 1e15}, "Unknowns.");
  static const Key k = Key::integer("k", "", {1, 1e15}, "Nonzero entries.");
  static const Key eta = Key::real("eta", "0", {0, 1e100}, "The largest norm of the noise.");
  static const std::vector<NamedFormula> formulas{
      {{"l1_curve",
        "The asymptotic transition of l1 minimisation: rho = k/m against delta = m/N.",
        {coefficients_key(),
         Key::real("delta", "linspace(0.01, 1, 100)", {1e-100, 1}, "The undersampling m/N.")}},
       l1_curve},
      {{"l1_exact",
        "The exact probability that basis pursuit recovers a signed signal, for Gaussian A.",
        {N, m, Key::integer("k", "", {0, largest}, "Nonzero entries.")}},
       l1_exact},
      {{"l1_midpoint", "The 50% point in k of that exact law, and its width.", {N, m}},
       l1_midpoint},
      {{"covering",
        "Natural logarithms of bounds on the covering number of the k-sparse vectors in the unit "
        "ball.",
        {any_N, k,
         Key::real("radius", "", {1e-100, 1e100}, "Of the covering balls: half their diameter.")}},
       covering},
      {{"generalization",
        "Bounds on the gap between a regressor's expected and empirical loss, for those vectors.",
        {any_N, k, Key::real("samples", "1e6", {1, 1e300}, "Training samples."),
         Key::real("lipschitz", "1", {0, 1e100}, "Bounds the regressor's Lipschitz constant."),
         Key::real("operator_norm", "1", {0, 1e100}, "Bounds the gain of A on 2k-sparse vectors."),
         eta, Key::real("offset", "0", {0, 1e100}, "The norm of the regressor's output for y = 0."),
         Key::real("zeta", "0.05", {0, 1, true, true}, "The probability that the bound fails."),
         Key::real("target", "1 + offset + lipschitz*(operator_norm + eta)", {0, 1e100, true},
                   "The bound that log10_samples_needed is for; by default the largest loss.")}},
       generalization},
      {{"measurements",
        "The m that covering numbers, widths and coherence each predict for basis pursuit with "
        "Gaussian A.",
        {any_N, k}},
       measurements},
      {{"coherence_bound",
        "Bounds the error of bpdn for unit columns; NaN unless k < (1 + 1/coherence)/4.",
        {Key::real("coherence", "", {0, 1}, "The largest cosine between two columns."), k, eta,
         Key::real("epsilon", "eta", {0, 1e100}, "The misfit that bpdn allows.")}},
       coherence_bound},
      {{"spurious_point",
        "The rho for which -rho z is a random generator's second critical point, for each link.",
        {Key::integer("depth", "2, 3, 4, 5", {1, 1e6}, "Its layers.")}},
       spurious_point},
      {{"mean_width_bound",
        "Bounds the mean error of an estimate in a level set, for A with standard normal entries.",
        {Key::real("width", "", {0, 1e100},
                   "The set's mean width, as geometry.name = level_set gives it."),
         m,
         Key::real("epsilon", "0", {0, 1e100},
                   "The mean absolute misfit of x and of the estimate.")}},
       mean_width},
      {{"dictionary_risk",
        "Bounds on the risk of convolutional dictionary learning; the published one is false for "
        "long atoms.",
        {any_N, Key::integer("length", "10", {1, 1e15}, "An atom's samples."),
         Key::real("radius", "", {0, 1e100}, "Bounds the l1 norm of the activations."),
         Key::real("sigma", "", {0, 1e100}, "The noise's standard deviation.")}},
       dictionary_risk},
      {{"levels",
        "For sparsity in levels: alpha, beta, and M(s, k), to which the samples of the tile k are "
        "proportional.",
        {Key::of(Key::Type::shape, "shape", "The signal's sides."),
         Key::of(Key::Type::layers, "sparsities", "Those of the levels, coarsest first."),
         Key::integer("k1", "1", {1, 31}, "The band of frequencies along the first side."),
         Key::integer("k2", "1", {1, 31}, "Along the second."),
         Key::integer("k3", "1", {1, 31}, "Along the third.")}},
       levels},
  };
  return formulas;
}

}  // namespace phaseline
