#include "experiments/metrics/metric.hpp"
#include "formulas/generative.hpp"
#include "geometry/level_set.hpp"
#include "solvers/latent/map_solver.hpp"

namespace phaseline {

// The bounds of Whang, Lei and Dimakis (2021) on the error of a MAP estimate, relative to |x|.

namespace {

Batch<float> as_batch(const Vector& x) { return view(x.local()).cast<float>(); }

/// For white noise of the deviation sigma, where -log p curves by at least mu between x and the
/// estimate. The published form leaves out the prior's gradient, so it holds only at a mode.
class DenoisingBound : public Metric {
 public:
  DenoisingBound(const MapSolver& solver, double beta, bool is_affine)
      : solver_(solver),
        weight_(beta * std::pow(solver.noise().white_deviation(), 2)),
        is_affine_(is_affine) {}

  std::vector<Quantity> quantities() const override {
    using enum Quantity::Type;
    return {{"error_bound", real},
            {"error_bound_published", real},
            {"concavity", real},
            {"concave", flag}};
  }

  std::vector<double> measure(const Instance& instance, const Solution& solution,
                              const TrialKey& /*trial*/) override {
    constexpr Index pieces = 8;
    const Batch<float> way = as_batch(solution.estimate) - as_batch(instance.truth);
    Batch<float> slopes;
    solver_.flow()->flow.energy(as_batch(instance.truth).replicate(1, pieces + 1) +
                                    way * Eigen::RowVectorXf::LinSpaced(pieces + 1, 0, 1),
                                &slopes);
    const Eigen::RowVectorXd along = way.cast<double>().transpose() * slopes.cast<double>();
    const double mu =
        (along.tail(pieces) - along.head(pieces)).minCoeff() * pieces / way.squaredNorm();
    const Eigen::VectorXd noise = view(instance.y.local()) - view(instance.truth.local());
    const double divisor =
        1 + mu * weight_ > 0 ? (1 + mu * weight_) * norm(instance.truth) : std::nan("");
    // An estimate that is not stationary adds the norm of the objective's gradient there.
    const double gradient_norm =
        solution.status == Status::ok
            ? 0
            : (way.cast<double>() - noise + weight_ * slopes.col(pieces).cast<double>()).norm();
    return {((noise - weight_ * slopes.col(0).cast<double>()).norm() + gradient_norm) / divisor,
            noise.norm() / divisor, mu, mu > 0 ? 1.0 : 0.0};
  }

  void add_theory(Theory& theory) const override {
    theory.columns.emplace_back("bound_kind", is_affine_ ? "exact" : "heuristic");
  }

 private:
  const MapSolver& solver_;
  double weight_;
  bool is_affine_;
};

/// For a normal A, on the least level set that holds x and the estimate, and with the larger of
/// their misfits. Only an affine flow has a width that is not a lower estimate.
class MeanWidthBound : public Metric {
 public:
  explicit MeanWidthBound(const MapSolver& solver) : solver_(solver) {}

  std::vector<Quantity> quantities() const override {
    return {{"error_bound", Quantity::Type::real}, {"mean_width", Quantity::Type::real}};
  }

  std::vector<double> measure(const Instance& instance, const Solution& solution,
                              const TrialKey& /*trial*/) override {
    const Flow<float>& flow = solver_.flow()->flow;
    const auto m = static_cast<double>(instance.y.space().size);
    double energy = -HUGE_VAL;
    double misfit = 0;
    for (const Vector* x : {&instance.truth, &solution.estimate}) {
      energy = std::max(energy, flow.energy(as_batch(*x))[0]);
      Vector residual(instance.y.space());
      instance.A.apply(*x, residual);
      axpy(-1, instance.y, residual);
      misfit = std::max(misfit,
                        norm_1(residual) / std::sqrt(m));  // the theorem's A is sqrt(m) times ours
    }
    const double width = ellipsoid_width(flow, -energy, 64, Stream(0));
    return {mean_width_bound(width, m, misfit) / norm(instance.truth), width};
  }

  void add_theory(Theory& theory) const override {
    theory.columns.emplace_back("bound_kind", "mean_width");
  }

 private:
  const MapSolver& solver_;
};

}  // namespace

std::unique_ptr<Metric> flow_bounds(const Subject& subject) {
  const Settings& settings = subject.settings;
  const auto* solver = dynamic_cast<const MapSolver*>(&subject.solver);
  if (solver == nullptr || !solver->has_density() || !subject.problem.is_linear()) return nullptr;
  const bool is_affine = solver->has_affine_flow();
  const std::string& name = settings.text("operator.name");
  if (name == "identity" && solver->noise().white_deviation() > 0)
    return std::make_unique<DenoisingBound>(*solver, solver->beta(), is_affine);
  const OperatorTraits A = subject.problem.operator_traits();
  if (!is_affine || name != "gaussian" || A.universality != Universality::exact ||
      settings.is_on("operator.normalize"))
    return nullptr;
  return std::make_unique<MeanWidthBound>(*solver);
}

}  // namespace phaseline
