// Methods that keep k entries and step towards a better k. Each step is a few lines over one state.
// The iterates are the coefficients of the normalized columns.
#include "solvers/greedy/thresholding.hpp"
#include "solvers/greedy/correlations.hpp"
#include "solvers/greedy/support_fit.hpp"

namespace phaseline {
namespace {

/// The digits that one least-squares fit gains. Later steps refine it.
constexpr double fit_reduction = 1e-4;

class Thresholding : public Iteration {
 public:
  using Rule = void (Thresholding::*)();

  Thresholding(const Observation& observation, double column_energy, Rule rule, Index k,
               double step)
      : data_(observation),
        rule_(rule),
        k_(k),
        step_(step / column_energy),
        correlations_(observation.A, column_energy, false) {}

  Progress step() override {
    if (y_norm_ == 0 || k_ == 0) return {0};
    correlations_.begin(now_.r, now_.support, rule_ == &Thresholding::niht ? &image_ : nullptr);
    (this->*rule_)();
    const double moved = distance(next_.x, now_.x);
    std::swap(now_, next_);
    const double misfit = norm(now_.r) / y_norm_;
    constexpr double runaway = 1e6;
    if (!(misfit < runaway)) return {HUGE_VAL};
    return {std::max(std::min(misfit, moved > 0 ? moved / norm(now_.x) : 0), 1e-16)};
  }

  Listing listing() override {
    return [this](State& state) {
      std::ranges::fill(swapped_.local(), 1);
      keep_only(now_.support, swapped_);
      state.keep(now_.x, now_.r, next_.x, swapped_);
      state.keep_optional(wide_, data_.A.domain());
      now_.support = largest_entries(swapped_, swapped_.space().size);
    };
  }

  Vector estimate() override {
    Vector x = now_.x.clone();
    correlations_.get_factors().multiply(x);
    return x;
  }
  /// With fits, only a cycle goes on for long. Without, x can creep before its support changes.
  Index patience() const override { return fit_ ? 40 : 300; }

  void move_to(const Vector& x) {
    y_norm_ = norm(data_.y);
    copy(x, next_.x);
    correlations_.get_factors().divide(next_.x);
    wide_ = next_.x.clone();
    prune();
    update_residual();
    std::swap(now_, next_);
  }

  /// Blumensath and Davies (2009).
  void iht() {
    threshold(step_);
    update_residual();
  }

  /// Blumensath and Davies (2010): the step that is best on the support, cut back while it changes
  /// the support and is too long for the change.
  void niht() {
    if (data_.y.space().group.sum(static_cast<double>(now_.support.size())) == 0) {
      correlations_.add_largest(k_);
      now_.support = largest_entries(correlations_.values(), k_);
      correlations_.begin(now_.r, now_.support, &image_);
    }
    copy(correlations_.values(), direction_);
    keep_only(now_.support, direction_);
    // After an exact fit on a wrong support, the gradient there is rounding alone.
    const double ratio = dot(direction_, direction_) / dot(image_, image_);
    constexpr double slack = 0.99;
    for (double step = std::isnormal(ratio) ? ratio : step_;; step /= 2 * slack) {
      threshold(step);
      combine(1, now_.r, -step, image_, next_.r);
      if (data_.y.space().group.max(next_.support == now_.support ? 0 : 1) == 0) return;
      // Only the few entries that came or went are left to multiply.
      combine(1, now_.x, step, direction_, swapped_);
      axpy(-1, next_.x, swapped_);
      correlations_.get_factors().multiply(swapped_);
      data_.A.apply(swapped_, correction_);
      axpy(1, correction_, next_.r);
      if (!(step > slack * std::pow(distance(next_.x, now_.x) / distance(next_.r, now_.r), 2)))
        return;
    }
  }

  /// Foucart (2011).
  void htp() {
    threshold(step_);
    fit();
    update_residual();
  }

  /// Needell and Tropp (2009).
  void cosamp() {
    widen_and_prune(2 * k_);
    update_residual();
  }

  /// Dai and Milenkovic (2009), which ends when the residual stops falling.
  void subspace_pursuit() {
    widen_and_prune(k_);
    fit();
    update_residual();
    if (norm(next_.r) < norm(now_.r)) return;
    next_.support = now_.support;
    copy(now_.x, next_.x);
    fit();
    update_residual();
  }

 private:
  struct Iterate {
    Vector x;
    Vector r;
    Support support = {};
  };

  /// The k largest entries of x + step A'r.
  void threshold(double step) {
    double weakest = 0;
    if (const std::span x = now_.x.local();
        std::ssize(now_.support) == k_ && now_.x.space().field == Field::real) {
      weakest = HUGE_VAL;
      for (const Index j : now_.support)
        weakest = std::min(weakest, std::abs(x[j] / step + correlations_.values().local()[j]));
    }
    correlations_.add_largest(k_, weakest);
    combine(1, now_.x, step, correlations_.values(), next_.x);
    prune();
  }

  void widen_and_prune(Index added) {
    correlations_.add_largest(added);
    next_.support.clear();
    std::ranges::set_union(now_.support, largest_entries(correlations_.values(), added),
                           std::back_inserter(next_.support));
    // From the last wide fit, which gets exact as the supports settle.
    if (wide_) copy(*wide_, next_.x);
    fit();
    wide_ = next_.x.clone();
    prune();
  }

  void prune() {
    next_.support = largest_entries(next_.x, k_);
    keep_only(next_.support, next_.x);
  }

  void fit() {
    if (!fit_) fit_.emplace(data_, correlations_.get_factors());
    fit_->improve(next_.support, next_.x, fit_reduction);
  }

  void update_residual() {
    copy(next_.x, swapped_);
    correlations_.get_factors().multiply(swapped_);
    data_.A.apply(swapped_, next_.r);
    aypx(-1, data_.y, next_.r);
  }

  Observation data_;
  Rule rule_;
  Index k_;
  double step_;
  double y_norm_ = norm(data_.y);
  Correlations correlations_;
  std::optional<SupportFit> fit_;
  std::optional<Vector> wide_;
  Iterate now_{Vector(data_.A.domain()), data_.y.clone()};
  Iterate next_{Vector(data_.A.domain()), Vector(data_.A.range())};
  // For NIHT: the gradient on the support and its image, and the same for a change of support.
  Vector direction_{data_.A.domain()};
  Vector image_{data_.A.range()};
  Vector swapped_{data_.A.domain()};
  Vector correction_{data_.A.range()};
};

class ThresholdingSolver : public GreedySolver {
 public:
  ThresholdingSolver(const Settings& settings, Thresholding::Rule rule)
      : GreedySolver(settings), rule_(rule), step_(settings.real_or("solver.step", 1)) {}

  Demand demand() const override {
    const bool fits = rule_ != &Thresholding::iht && rule_ != &Thresholding::niht;
    Demand demand = fits ? demand_of(15, 500) : demand_of(100, 250);
    if (fits) demand.bytes += SupportFit::bytes(size(), 3 * static_cast<double>(k()));
    return demand;
  }

  std::unique_ptr<Iteration> start(const Observation& observation) const override {
    return start_scaled(observation, [this](const Observation& data) {
      return std::make_unique<Thresholding>(data, size().A.column_energy, rule_, k(), step_);
    });
  }

 private:
  Thresholding::Rule rule_;
  double step_;
};

Component<Solver> thresholding_solver(Declaration declaration, Thresholding::Rule rule) {
  declaration.keys = GreedySolver::keys(declaration.keys, "3000");
  return {std::move(declaration), [rule](const Settings& settings) {
            return std::make_unique<ThresholdingSolver>(settings, rule);
          }};
}

Key step_key(std::string fallback) {
  return Key::real("step", std::move(fallback), {0, 1e3, true},
                   "The gradient step, as if the columns had unit length.");
}

}  // namespace

std::function<void(Vector&)> cosamp_steps(const Observation& observation, Index k, int steps) {
  return [steps, iteration = std::make_shared<Thresholding>(observation, 1, &Thresholding::cosamp,
                                                            k, 1)](Vector& x) {
    iteration->move_to(x);
    for (int step = 0; step < steps; ++step) iteration->step();
    x = iteration->estimate();
  };
}

Component<Solver> iht_solver() {
  return thresholding_solver(
      {"iht", "Iterative hard thresholding, with a fixed step.", {step_key("0.4")}},
      &Thresholding::iht);
}

Component<Solver> niht_solver() {
  return thresholding_solver({"niht", "Normalised iterative hard thresholding."},
                             &Thresholding::niht);
}

Component<Solver> htp_solver() {
  return thresholding_solver({"htp", "Hard thresholding pursuit.", {step_key("1")}},
                             &Thresholding::htp);
}

Component<Solver> cosamp_solver() {
  return thresholding_solver({"cosamp", "Compressive sampling matching pursuit."},
                             &Thresholding::cosamp);
}

Component<Solver> subspace_pursuit_solver() {
  return thresholding_solver({"subspace_pursuit", "Subspace pursuit."},
                             &Thresholding::subspace_pursuit);
}

}  // namespace phaseline
