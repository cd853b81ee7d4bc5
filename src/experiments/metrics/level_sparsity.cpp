#include "core/dense.hpp"
#include "core/order_statistic.hpp"
#include "experiments/metrics/metric.hpp"
#include "operators/wavelets/wavelet.hpp"

namespace phaseline {
namespace {

/// The quantities in the recovery guarantee of Colbrook, Antun and Hansen (2022).
class LevelSparsity : public Metric {
 public:
  explicit LevelSparsity(const Settings& settings) : settings_(settings), levels_(settings) {
    if (has_wavelet(settings)) basis_.emplace(settings);
  }

  std::vector<Quantity> quantities() const override {
    if (!has_wavelet(settings_)) return {};
    return {{"sigma_s", Quantity::Type::real}, {"signal_norm", Quantity::Type::real}};
  }
  Demand demand() const override {
    const auto size = static_cast<double>(levels_.padded_size());
    return {.bytes = 16 * size, .cost = 20 * size};
  }

  std::vector<double> measure(const Instance& instance, const Solution& /*solution*/,
                              const TrialKey& /*trial*/) override {
    if (!has_wavelet(settings_)) return {};
    const Vector c = basis_->coefficients(instance.truth);
    const Communicator& group = c.space().group;
    const ConstMatrixView entries = view(c.local(), reals_per_entry(c.space().field));
    std::vector<std::vector<double>> moduli(levels_.steps() + 1);
    CoefficientLayout(levels_, group, c.space().field)
        .for_each_run([&](const CoefficientLayout::Run& run) {
          for (Index i = run.local.first; i < run.local.end(); ++i)
            moduli[run.level].push_back(entries.col(i).norm());
        });
    double tail = 0;
    for (std::size_t level = 0; level < moduli.size(); ++level) {
      for (const Index i : largest_values(moduli[level], levels_.sparsities()[level], group))
        moduli[level][i] = 0;
      tail += levels_.weights()[level] * total_of(moduli[level]);
    }
    return {group.sum(tail), norm(instance.truth)};
  }

  void add_theory(Theory& theory) const override {
    append(theory.columns,
           {{"s", levels_.sparsity()}, {"alpha", levels_.alpha()}, {"beta", levels_.beta()}});
    if (is_multilevel(settings_))
      theory.samples["tiles"] = levels_.tile_rows(settings_.integer("problem.m"),
                                                  settings_.text("operator.name") == "walsh");
  }

 private:
  Settings settings_;
  Levels levels_;
  std::optional<LazyWavelet> basis_;
};

}  // namespace

std::unique_ptr<Metric> level_sparsity(const Subject& subject) {
  if (!has_wavelet(subject.settings) && !is_multilevel(subject.settings)) return nullptr;
  return std::make_unique<LevelSparsity>(subject.settings);
}

}  // namespace phaseline
