// Alternation finds a local minimum. The usual bad ones have an atom off the centre of its frame,
// or one that is of little use, so once descent slows down those are mended on trial.
#include <numeric>
#include <utility>

#include "core/dense.hpp"
#include "operators/convolution/factor_operators.hpp"
#include "solvers/dictionary/alternation.hpp"
#include "solvers/dictionary/methods.hpp"
#include "solvers/dictionary/seeding.hpp"

namespace phaseline {
namespace {

class Search : public FactorIteration {
 public:
  Search(const Vector& y, DictionaryTask task, const Operator& counter)
      : task_(std::move(task)),
        counter_(counter),
        convolution_(task_.layout, y.space()),
        target_(task_.layout, y),
        seeder_(task_.layout, y.space(), task_.sparsity, task_.capacity),
        state_(convolution_, target_, task_.sparsity,
               task_.atoms.empty() ? seeder_.dictionary(target_) : task_.atoms, task_.capacity) {
    state_.renew();
  }

  Progress step() override {
    double residual = task_.learns ? learning_round(state_, task_.tolerance)
                                   : coding_round(state_, task_.tolerance);
    if (task_.learns && !is_settled_ && residual <= slow()) {
      is_settled_ = !try_shifts() && !try_replacements();
      if (!is_settled_) residual = 1;
    }
    // A tap that is too small to have counted so far can still lie outside the frame.
    if (task_.learns && residual <= task_.tolerance && task_.tolerance < slow() &&
        try_shifts(centring_shifts(state_, task_.tolerance), task_.tolerance)) {
      residual = 1;
    }
    const Index scans = convolution_.scans() + seeder_.scans();
    counter_.count_calls(scans - std::exchange(counted_, scans));
    return {residual};
  }

  Index patience() const override { return 50; }
  Factors factors() const override { return state_.factors(); }

  Vector estimate() override {
    Vector x(convolution_.signal());
    convolution_.synthesize(1, factors(), x.local());
    return x;
  }

  void amend(Solution& solution) override {
    Vector atoms(atom_space(convolution_));
    std::copy_n(factors().atoms.begin() + atoms.space().local.first, atoms.local().size(),
                atoms.local().begin());
    solution.parts.emplace("atoms", std::move(atoms));
    if (task_.keeps_activations) solution.parts.emplace("activations", activations());
    if (solution.status != Status::ok && state_.is_full())
      solution.message = "the working set is full; raise solver.working_set";
  }

 private:
  Vector activations() const {
    Vector all(activation_space(convolution_));
    const Index first = all.space().local.first;
    for (std::size_t i = 0; const auto [position, k] : factors().support.own())
      all.local()[position * task_.layout.atoms + k - first] = factors().values[i++];
    return all;
  }

  /// The residual at which descent counts as slow.
  double slow() const { return std::max(task_.tolerance, 3e-3); }

  /// Descends until the trial has won, or has no prospect of that.
  bool adopt_if_better(Factorisation trial, double tolerance) {
    constexpr int most_rounds = 20;
    for (int round = 0; round < most_rounds; ++round) {
      const double before = trial.gain();
      const double residual = learning_round(trial, tolerance);
      if (trial.relative(trial.gain() - state_.gain()) > tolerance) {
        state_ = std::move(trial);
        return true;
      }
      const bool is_hopeless = round > 0 && !trial.is_cut() &&
                               10 * (trial.gain() - before) < state_.gain() - trial.gain();
      if (residual <= tolerance || is_hopeless) break;
    }
    return false;
  }

  bool try_shifts(const std::vector<Shift>& shifts, double tolerance) {
    Factorisation trial = state_;
    return apply_shifts(trial, shifts, tolerance) && adopt_if_better(std::move(trial), tolerance);
  }

  bool try_shifts() {
    if (try_shifts(centring_shifts(state_, slow()), slow())) return true;
    // Among dense activations the residual hides what lies beyond the frame, so some shifts are
    // also tried blindly. With many atoms that would cost more than all else.
    const AtomLayout& layout = task_.layout;
    if (layout.atoms > 2) return false;
    for (Index k = 0; k < layout.atoms; ++k) {
      for (const Shift shift : {Shift{0, 1}, {0, -1}, {1, 0}, {-1, 0}, {0, 2}, {0, -2}}) {
        if (std::abs(shift.rows) > std::min(layout.height - 1, layout.rows - layout.height) ||
            std::abs(shift.columns) > std::min(layout.width - 1, layout.columns - layout.width)) {
          continue;
        }
        std::vector<Shift> shifts(layout.atoms);
        shifts[k] = shift;
        if (try_shifts(shifts, slow())) return true;
      }
    }
    return false;
  }

  bool try_replacements() {
    const std::vector<double> usage = state_.usage();
    std::vector<Index> weakest(usage.size());
    std::iota(weakest.begin(), weakest.end(), 0);
    std::ranges::sort(weakest, {}, [&](Index k) { return std::pair(usage[k], k); });
    for (Index attempt = 0; attempt < task_.restarts; ++attempt) {
      const Index k = weakest[attempt % task_.layout.atoms];
      const std::vector<double> atom = seeder_.replacement(state_, k);
      const auto old = view(factors().atoms.subspan(k * atom.size(), atom.size()));
      const double cosine = old.dot(view(std::span(atom)));
      if (task_.sparsity.height(cosine) > 0.99) continue;  // it would descend to the same point
      Factorisation trial = state_;
      trial.replace_atom(k, atom);
      trial.renew();
      if (adopt_if_better(std::move(trial), slow())) return true;
    }
    return false;
  }

  DictionaryTask task_;
  const Operator& counter_;
  Convolution convolution_;
  Target target_;
  Seeder seeder_;
  Factorisation state_;
  bool is_settled_ = false;
  Index counted_ = 0;
};

}  // namespace

std::unique_ptr<FactorIteration> start_alternation(const Vector& y, DictionaryTask task,
                                                   const Operator& counter) {
  return std::make_unique<Search>(y, std::move(task), counter);
}

}  // namespace phaseline
