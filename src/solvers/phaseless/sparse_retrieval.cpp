#include "core/order_statistic.hpp"
#include "solvers/convex/l1_norm.hpp"
#include "solvers/equilibrated_system.hpp"
#include "solvers/greedy/thresholding.hpp"
#include "solvers/phaseless/moduli.hpp"

namespace phaseline {

// Each method is a start and a step. The formulas are the papers', for rows of unit variance, with
// the scale of A taken out.

namespace {

class SparseRetrieval : public Iteration {
 public:
  struct Method {
    void (SparseRetrieval::*start)();
    void (SparseRetrieval::*step)();
  };

  SparseRetrieval(const Observation& observation, double column_energy, Index k, Method method)
      : data_(observation, column_energy), k_(k), method_(method) {
    if (data_.energy() > 0) (this->*method.start)();
  }

  Progress step() override {
    if (data_.energy() == 0) return {0};
    data_.A().apply(x_, u_);
    moduli_ = Moduli::of(u_);
    const double misfit = std::sqrt(x_.space().group.sum((moduli_ - data_.b()).square().sum()) /
                                    (data_.energy() * data_.column_energy()));
    const Vector previous = x_.clone();
    (this->*method_.step)();
    return {std::max(std::min(misfit, distance(x_, previous) / std::sqrt(data_.energy())), 1e-16)};
  }

  Listing listing() override {
    return [this](State& state) { state.keep(x_); };
  }

  Vector estimate() override { return x_.clone(); }
  Index patience() const override {
    return method_.step == &SparseRetrieval::copram_step ? 20 : 200;
  }

  /// Wang, Zhang, Giannakis, Akcakaya and Chen (2018).
  void sparta_start() {
    const Support support = largest_entries(data_.scores(), k_);
    const Eigen::ArrayXd inverse = (data_.row_energies(support) + 1e-300).inverse();
    const Eigen::ArrayXd alignments = data_.b().square() * inverse;
    Eigen::ArrayXd weights = Eigen::ArrayXd::Zero(inverse.size());
    for (const Index i : largest_values({alignments.begin(), alignments.end()},
                                        (u_.space().size + 5) / 6, u_.space().group))
      weights[i] = inverse[i];
    x_ = data_.spectral_start(support, weights);
  }

  void sparta_step() {
    descend((moduli_ > data_.b() / 1.7).select(1 - data_.b() / moduli_, 0),
            1 / data_.column_energy());
    keep_only(largest_entries(x_, k_), x_);
  }

  /// Jagatap and Hegde (2019).
  void copram_start() {
    x_ = data_.spectral_start(largest_entries(data_.scores(), k_), data_.b().square());
  }

  void copram_step() {
    Moduli::weigh(data_.b() / (moduli_ + 1e-300), u_);
    if (!cosamp_) cosamp_ = cosamp_steps({data_.A(), u_}, k_, 3);
    cosamp_(x_);
  }

  /// Cai, Li and Ma (2016).
  void wirtinger_start() {
    const Vector scores = data_.scores();
    const auto passing = static_cast<double>(
        (view(scores.local()).array() > 1 + 1.5 * std::sqrt(logarithm() / rows())).count());
    x_ = data_.spectral_start(
        largest_entries(scores, std::max<Index>(1, std::llround(x_.space().group.sum(passing)))),
        data_.b().square());
  }

  void wirtinger_step() {
    const double c = data_.column_energy();
    const double rate = 0.23 / data_.energy();
    const Eigen::ArrayXd excess = moduli_.square() - data_.b().square();
    descend(excess, rate * rows() / (c * c));
    const double spread =
        x_.space().group.sum((excess * moduli_).square().sum()) * std::pow(rows() / c, 3);
    L1Norm(x_.space(),
           x_.space().field == Field::complex ? Coefficients::complex : Coefficients::real, 1, {})
        .shrink(rate * std::sqrt(0.3 * logarithm() * spread) / rows(), x_);
  }

 private:
  double rows() const { return static_cast<double>(u_.space().size); }
  double logarithm() const { return std::log(rows() * static_cast<double>(x_.space().size)); }

  /// x -= rate A'(factors u)
  void descend(const Eigen::ArrayXd& factors, double rate) {
    Moduli::weigh(factors, u_);
    data_.A().adjoint(u_, gradient_);
    axpy(-rate, gradient_, x_);
  }

  Moduli data_;
  Index k_;
  Method method_;
  Vector x_{data_.A().domain()};
  Vector gradient_{data_.A().domain()};
  Vector u_{data_.A().range()};
  Eigen::ArrayXd moduli_;
  std::function<void(Vector&)> cosamp_;
};

class SparseRetrievalSolver : public PhaselessSolver {
 public:
  SparseRetrievalSolver(const Settings& settings, SparseRetrieval::Method method)
      : PhaselessSolver(settings),
        method_(method),
        needs_k_(method.step != &SparseRetrieval::wirtinger_step),
        k_(needs_k_ ? GreedySolver::sparsity(settings) : 0) {}

  std::string objective() const override {
    return needs_k_ ? "min ||A x| - y| subject to |x|_0 <= solver.k, greedily"
                    : "min ||A x|^2 - y^2|, with thresholding";
  }
  std::unique_ptr<Iteration> start(const Observation& observation) const override {
    return start_on_normalized_columns(observation, size().A, [&](const Observation& normalized) {
      return std::make_unique<SparseRetrieval>(normalized, size().A.column_energy, k_, method_);
    });
  }

 private:
  SparseRetrieval::Method method_;
  bool needs_k_;
  Index k_;
};

Component<Solver> retrieval_solver(Declaration declaration, SparseRetrieval::Method method) {
  return {std::move(declaration), [method](const Settings& settings) {
            return std::make_unique<SparseRetrievalSolver>(settings, method);
          }};
}

}  // namespace

Component<Solver> sparta_solver() {
  return retrieval_solver({"sparta", "Sparse truncated amplitude flow, for the link magnitude.",
                           GreedySolver::keys({}, "1000")},
                          {&SparseRetrieval::sparta_start, &SparseRetrieval::sparta_step});
}

Component<Solver> copram_solver() {
  return retrieval_solver(
      {"copram",
       "Alternates between the signs of A x and three steps of CoSaMP, for the link magnitude.",
       GreedySolver::keys({}, "100")},
      {&SparseRetrieval::copram_start, &SparseRetrieval::copram_step});
}

Component<Solver> wirtinger_solver() {
  return retrieval_solver(
      {"thresholded_wirtinger_flow",
       "Gradient steps on the squared moduli, with soft thresholding. It is not told k.",
       StoppingRule::add_keys({}, "1e-8", "2000",
                              "the relative misfit, or else the relative step")},
      {&SparseRetrieval::wirtinger_start, &SparseRetrieval::wirtinger_step});
}

}  // namespace phaseline
