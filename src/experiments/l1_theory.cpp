#include "experiments/l1_theory.hpp"

#include <cmath>
#include <limits>
#include <numbers>

#include "formulas/l1_exact_law.hpp"
#include "formulas/measurements.hpp"

namespace phaseline {
namespace {

constexpr double none = std::numeric_limits<double>::quiet_NaN();

const Table& curve_table(Coefficients coefficients) {
  static const auto tables = [] {
    std::array<Table, coefficient_names.size()> all;
    constexpr int samples = 200;
    for (std::size_t kind = 0; kind < all.size(); ++kind) {
      for (int i = 1; i <= samples; ++i) {
        // Closer at both ends, where the curve is steep.
        const double delta = (1 - std::cos(std::numbers::pi * i / samples)) / 2;
        all[kind].add(
            {{"delta", delta}, {"rho", l1_critical_rho(delta, static_cast<Coefficients>(kind))}});
      }
    }
    return all;
  }();
  return tables[static_cast<std::size_t>(coefficients)];
}

}  // namespace

L1Theory::L1Theory(const Problem& problem, const Solver& solver)
    : N_(problem.N()),
      m_(problem.m()),
      is_sparse_(problem.nested_signal() != nullptr ||
                 problem.signal().set().hull.k < static_cast<double>(N_)) {
  const std::optional<Coefficients> limit = solver.l1_limit();
  coefficients_ = limit.value_or(problem.field() == Field::complex ? Coefficients::complex
                                                                   : Coefficients::real);
  if (limit && problem.is_exactly_linear() && problem.nested_signal() != nullptr) {
    universality_ = problem.operator_traits().universality;
    // Transforms are not known to treat whole blocks as they treat scattered entries.
    if (problem.signal().set().form == SignalSet::Form::other &&
        !problem.operator_traits().independent_entries) {
      universality_ = Universality::none;
    }
  }
  if (solver.l1_program() != Coefficients::real) {
    universality_ = std::min(universality_, Universality::asymptotic);
  }
}

double L1Theory::gaussian_threshold() const {
  const auto m = static_cast<double>(std::min(m_, N_));
  return m * l1_critical_rho(m / static_cast<double>(N_), coefficients_);
}

Theory L1Theory::named_curve() const {
  constexpr std::array kinds{"none", "asymptotic", "exact"};
  if (!is_sparse_) return {.columns = {{"theory", kinds[0]}, {"curve", ""}}};
  const std::string curve =
      fmt::format("l1_{}", coefficient_names[static_cast<std::size_t>(coefficients_)]);
  return {.columns = {{"theory", kinds[static_cast<std::size_t>(universality_)]}, {"curve", curve}},
          .curves = {{curve, &curve_table(coefficients_)}}};
}

Theory L1Theory::of_threshold() const {
  Theory theory = named_curve();
  ThresholdLaw law{none, none, {}};
  if (universality_ == Universality::exact) law = l1_threshold_law(N_, m_);
  if (universality_ == Universality::asymptotic && m_ < N_) law.midpoint = gaussian_threshold();
  theory.columns.insert(theory.columns.end(),
                        {{"midpoint_theory", law.midpoint}, {"width_theory", law.width}});
  for (const auto& [k, success] : law.samples) {
    theory.samples["l1_exact"].push_back({{"k", k}, {"success", success}});
  }
  return theory;
}

Theory L1Theory::of_measurements(Index k) const {
  Theory theory = named_curve();
  const auto N = static_cast<double>(N_);
  const auto sparsity = static_cast<double>(k);
  double midpoint = universality_ == Universality::none
                        ? none
                        : N * l1_critical_delta(sparsity / N, coefficients_);
  if (universality_ == Universality::exact && k > 0) {
    // The exact law crosses within a few measurements of the asymptotic one.
    const auto success = [&](Index m) { return m > 0 ? l1_success_probability(N_, m, k) : 0; };
    auto m = static_cast<Index>(midpoint);
    while (success(m) >= 0.5) --m;
    while (success(m + 1) < 0.5) ++m;
    midpoint = static_cast<double>(m) + (0.5 - success(m)) / (success(m + 1) - success(m));
  }
  theory.columns.emplace_back("midpoint_theory", midpoint);
  if (universality_ == Universality::none || coefficients_ != Coefficients::real || k == 0)
    return theory;
  append(theory.columns, predicted_measurements(N, sparsity));
  for (int power = static_cast<int>(std::log2(2 * sparsity)) + 1; power <= 40; ++power) {
    Row& row = theory.samples["measurements"].emplace_back(Row{{"N", Index{1} << power}});
    append(row, predicted_measurements(std::exp2(power), sparsity));
  }
  return theory;
}

Theory L1Theory::of_success(Index k) const {
  Theory theory = named_curve();
  theory.columns.emplace_back("success_theory", universality_ == Universality::exact
                                                    ? l1_success_probability(N_, m_, k)
                                                    : none);
  return theory;
}

}  // namespace phaseline
