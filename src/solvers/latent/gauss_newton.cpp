#include <Eigen/Cholesky>

#include "operators/adapters.hpp"
#include "solvers/latent/latent_solver.hpp"

namespace phaseline {

// Levenberg's (1944) damped Gauss-Newton method on |link(A G(z)) - y|^2 / 2 + beta |z|^2 / 2. A
// start is given up when its steps gain little, and -z is no better. The best is then refined.

namespace {

class GaussNewton : public LatentIteration {
 public:
  struct Plan {
    Index starts;
    double beta;
    /// A random one if this is empty.
    Batch<float> first = {};
  };

  GaussNewton(const Generator& generator, const Observation& observation, const Link& link,
              Plan plan)
      : LatentIteration(generator.space()),
        generator_(generator),
        sensor_(observation, link),
        random_(observation.random),
        plan_(std::move(plan)) {
    begin_at(plan_.first.size() > 0 ? evaluate(plan_.first) : random_start());
  }

  Progress step() override {
    if (curvature_.size() == 0) linearise();
    Eigen::MatrixXd damped = curvature_;
    damped.diagonal().array() += damping_ * curvature_.diagonal().mean() + 1e-300;
    const Eigen::VectorXd move = stretch_ * damped.ldlt().solve(descent_);
    Point next = evaluate(now_.z + move.cast<float>());
    // Far from a minimum the model is too curved. A parabola through both points says by how much.
    const double gain = (now_.energy - next.energy) / descent_.dot(move);
    const bool was_stretched = stretch_ > 1;
    stretch_ = gain > 0 && next.energy > 0.5 * now_.energy
                   ? std::clamp(stretch_ / (2 * std::max(1 - gain, 0.1)), 1.0, 3.0)
                   : 1;
    bool is_stuck = false;

    if (next.energy < now_.energy) {
      is_stuck = next.energy > (1 - (is_refining_ ? 1e-6 : 0.01)) * now_.energy;
      damping_ /= 4;
      is_closing_in_ = next.energy < 0.05 * now_.energy && sensor_.misfit(now_.squares) < 0.3;
      move_to(std::move(next));
    } else if (!was_stretched) {
      if (std::exchange(is_closing_in_, false)) linearise();
      damping_ = std::max(8 * damping_, 0.02);
      is_stuck = damping_ > (is_refining_ ? 1e3 : 2);
    }
    const bool finished = is_stuck && !escape();
    return {.residual = least_misfit_, .finished = finished};
  }

 private:
  struct Point {
    Batch<float> z;
    Generator::Pass pass;
    Batch<double> u;
    Batch<double> residuals;
    double squares;
    double energy;
  };

  Point evaluate(Batch<float> z) const {
    Point point{.z = std::move(z)};
    point.pass = generator_.forward(point.z);
    point.u = sensor_.product(point.pass.back());
    point.residuals = sensor_.residuals(point.u);
    point.squares = sensor_.group().sum(point.residuals.squaredNorm());
    point.energy = (point.squares + plan_.beta * point.z.squaredNorm()) / 2;
    return point;
  }

  Point random_start() const {
    Batch<float> z = normal_batch(generator_.latents(), {starts_ - 1, 1}, random_);
    // Local minima cluster round the truth, so every other start is about 30 degrees from the best.
    if (starts_ > 3 && starts_ % 2 == 1) z = 0.87F * best() + 0.5F * best().norm() / z.norm() * z;
    Point start = evaluate(std::move(z));
    Point opposite = evaluate(-start.z);
    return std::move(opposite.energy < start.energy ? opposite : start);
  }

  void linearise() {
    if (!is_closing_in_) sensed_ = sensor_.product(generator_.jacobian(now_.pass, jacobians_));
    const Batch<double> J = sensor_.push_forward(now_.u, sensed_);
    curvature_ = J.transpose().lazyProduct(J);
    descent_ = J.transpose() * now_.residuals;
    sensor_.group().sum(flat(curvature_));
    sensor_.group().sum(flat(descent_));
    curvature_.diagonal().array() += plan_.beta;
    descent_ -= plan_.beta * now_.z.cast<double>();
  }

  void move_to(Point point) {
    now_ = std::move(point);
    curvature_.resize(0, 0);
    if (consider(now_.z, now_.pass.back(), Eigen::ArrayXd::Constant(1, now_.energy)))
      least_misfit_ = sensor_.misfit(now_.squares);
  }

  void begin_at(Point point) {
    jacobians_.clear();
    is_closing_in_ = false;
    stretch_ = 1.5;
    damping_ = 0.02;
    move_to(std::move(point));
  }

  /// Returns whether there is anywhere left to go.
  bool escape() {
    if (is_refining_ || best().size() == 0) return false;
    if (Point opposite = evaluate(-now_.z); opposite.energy < now_.energy) {
      begin_at(std::move(opposite));
    } else if (starts_ < plan_.starts) {
      ++starts_;
      begin_at(random_start());
    } else {
      is_refining_ = true;
      begin_at(evaluate(best()));
    }
    return true;
  }

  const Generator& generator_;
  Sensor sensor_;
  Stream random_;
  Plan plan_;
  Point now_;
  Generator::Jacobians jacobians_;
  /// A times the Jacobian. It serves again while each step gains much, since few units then switch.
  Batch<double> sensed_;
  bool is_closing_in_ = false;
  Eigen::MatrixXd curvature_;
  Eigen::VectorXd descent_;
  double damping_ = 0;
  double stretch_ = 1;
  double least_misfit_ = HUGE_VAL;
  bool is_refining_ = false;
};

class GaussNewtonSolver : public LatentSolver {
 public:
  explicit GaussNewtonSolver(const Settings& settings)
      : LatentSolver(settings, false),
        plan_{settings.integer("solver.restarts"), settings.real("solver.beta")} {}

  std::string objective() const override {
    return fmt::format("min |link(A G(z)) - y|^2 / 2 + {} |z|^2 / 2, by Gauss-Newton", plan_.beta);
  }
  Demand demand() const override {
    return demand_of(6 * static_cast<double>(plan_.starts),
                     settings().real_or("solver.model_inputs", settings().real_or("problem.k", 1)));
  }
  std::unique_ptr<Iteration> start(const Observation& observation) const override {
    return std::make_unique<GaussNewton>(*generator(observation), observation, link(), plan_);
  }

 private:
  GaussNewton::Plan plan_;
};

}  // namespace

Vector nearest_in_range(const Generator& generator, const Vector& x, const Vector& start,
                        const Stream& random) {
  const std::vector<double> z = start.space().group.all_gather(start.local());
  const std::unique_ptr<Link> linear = links().make(Settings().with("link.name", "linear"));
  const std::unique_ptr<Operator> identity = identity_on(x.space());
  GaussNewton search(generator, {.A = *identity, .y = x, .random = random}, *linear,
                     {3, 0, view(std::span(z)).cast<float>()});
  constexpr Index most_steps = 150;
  for (Index step = 0; step < most_steps && !search.step().finished;) ++step;
  return search.estimate();
}

Component<Solver> gauss_newton_solver() {
  return LatentSolver::component(
      {"gauss_newton",
       "Damped Gauss-Newton over a generator's latent, from one random start after another until y "
       "is fitted.",
       StoppingRule::add_keys({Key::integer("restarts", "10", {1, 1e6}, "The most starts."),
                               Key::real("beta", "0", {0, 1e100}, "The weight of |z|^2 / 2.")},
                              "2e-6", "1e5", "|link(A x) - y| / |y|")},
      construct<GaussNewtonSolver>);
}

}  // namespace phaseline
