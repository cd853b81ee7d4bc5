#include "solvers/convex/convex_solver.hpp"

#include "io/named_files.hpp"
#include "io/stored_array.hpp"
#include "operators/operator_norm.hpp"
#include "operators/wavelets/wavelet.hpp"
#include "solvers/convex/unpenalized.hpp"
#include "solvers/l1/shrinkage.hpp"

namespace phaseline {
namespace {

constexpr const char* default_ratio = "0.01";

Settings weight_facts(const Settings& files) {
  const StoredArray stored(files.text("solver.weights"), "weights");
  if (stored.rows() != 1 || stored.field() != Field::real)
    throw InputError("the weights must be one real vector");
  stored.scan([](std::span<const double> weights) {
    if (std::ranges::min(weights) < 0)
      throw InputError("every weight must be at least zero, but one is {}",
                       std::ranges::min(weights));
  });
  Settings facts;
  facts.set("problem.N", stored.columns());
  return facts;
}

Form form_named(const std::string& name) {
  if (name == "lasso") return Form::lasso;
  if (name == "constrained_lasso") return Form::constrained_lasso;
  return name == "square_root_lasso" ? Form::square_root_lasso : Form::bpdn;
}

}  // namespace

Key level_weights_key(std::string fallback) {
  return Key::flag("level_weights", std::move(fallback),
                   "With problem.wavelet: weights level l by sqrt(s / s_l), for s_l its sparsity "
                   "and s their sum.");
}

Key epsilon_key() {
  return Key::real("epsilon", "", {0, 1e100},
                   "The misfit |A x - y| that is allowed. By default eta for bounded noise, and "
                   "otherwise the noise's deviation times sqrt(m + 2 sqrt(2m)).");
}

NoiseLevel misfit_level(const Settings& settings) {
  if (settings.has("solver.epsilon")) return {.likely = settings.real("solver.epsilon")};
  return noises().make(settings)->level();
}

std::vector<Key> ConvexSolver::keys(const std::vector<std::string>& programs,
                                    std::vector<Key> own) {
  const auto solves = [&](const char* name) { return std::ranges::count(programs, name) > 0; };
  std::vector<Key> keys;
  if (programs.size() > 1)
    keys.push_back(Key::choice("program", programs.front(), programs, "What it minimises."));
  if (solves("lasso")) {
    keys.push_back(Key::real("lambda", "", {0, 1e100, true}, "The weight of the l1 norm."));
    keys.push_back(Key::real("lambda_ratio", default_ratio, {1e-15, 1e3},
                             "In place of lambda: its share of the least one that gives x = 0."));
  }
  if (solves("constrained_lasso")) {
    keys.push_back(
        Key::real("radius", "", {0, 1e100, true},
                  "The largest l1 norm in constrained_lasso; sqrt(k) holds sparse_ball."));
  }
  if (solves("bpdn")) keys.push_back(epsilon_key());
  keys.push_back(nonnegative_key());
  keys.push_back(Key::of(Key::Type::file, "weights",
                         "An array file with a weight for each entry; 0 leaves it unpenalized."));
  keys.push_back(level_weights_key("false"));
  keys.push_back(Key::integer("block", "signal.block", {1, 1e6},
                              "Penalises the l2 norms of blocks of so many entries; else 1."));
  std::ranges::move(own, std::back_inserter(keys));
  return StoppingRule::add_keys(keys, "1e-8", "5e4",
                                "the relative duality gap, and the excess over a constraint");
}

Component<Solver> ConvexSolver::component(
    Declaration declaration, std::function<std::unique_ptr<Solver>(const Settings&)> make) {
  declaration.facts = weight_facts;
  return {std::move(declaration), std::move(make)};
}

ConvexSolver::ConvexSolver(const Settings& settings, Form form)
    : Solver(settings),
      settings_(settings.within({"solver"})),
      form_(settings.has("solver.program") ? form_named(settings.text("solver.program")) : form),
      coefficients_(coefficients_of(settings)),
      block_(static_cast<Index>(settings.real_or("solver.block", 1))) {
  if (settings.is_on("solver.level_weights") && has_wavelet(settings)) levels_.emplace(settings);
  if (form_ == Form::bpdn &&
      !(settings.has("solver.program") && settings.text("solver.program") == "basis_pursuit")) {
    misfit_ = misfit_level(settings);
  }
  if (form_ == Form::constrained_lasso && !settings.has("solver.radius")) {
    throw SettingError("solver.program", "constrained_lasso needs solver.radius");
  }
  if (settings.has("solver.lambda") && settings.has("solver.lambda_ratio") &&
      settings.real("solver.lambda_ratio") != std::stod(default_ratio)) {
    throw SettingError("solver.lambda", "give this or lambda_ratio, but not both");
  }
  if (block_ > 1 && settings.has("solver.weights")) {
    throw SettingError("solver.weights", "weights are for single entries; set solver.block = 1");
  }
}

std::string ConvexSolver::objective() const {
  std::string l1 = is_weighted() ? "|w x|_1" : "|x|_1";
  if (block_ > 1) l1 = fmt::format("(sum of |x_b|_2 over blocks of {})", block_);
  const std::string sign = coefficients_ == Coefficients::nonnegative ? ", x >= 0" : "";
  if (form_ == Form::constrained_lasso) {
    return fmt::format("min |A x - y|^2 / 2 subject to {} <= {}{}", l1,
                       settings_.real("solver.radius"), sign);
  }
  if (form_ == Form::bpdn) {
    const std::string level = misfit_.share > 0 ? fmt::format("{:.6g} |y|", misfit_.share)
                                                : fmt::format("{:.6g}", misfit_.likely);
    return fmt::format("min {} subject to |A x - y| <= {}{}", l1, level, sign);
  }
  const std::string lambda =
      settings_.has("solver.lambda")
          ? to_text(settings_.at("solver.lambda"))
          : fmt::format("{} lambda_max", settings_.real("solver.lambda_ratio"));
  return fmt::format("min |A x - y|{} + {} {}{}", form_ == Form::lasso ? "^2 / 2" : "", lambda, l1,
                     sign);
}

bool ConvexSolver::is_plain_basis_pursuit() const {
  return form_ == Form::bpdn && misfit_.likely_for(1) == 0 && block_ == 1 &&
         !settings_.has("solver.weights");
}

std::optional<Coefficients> ConvexSolver::l1_limit() const {
  return is_plain_basis_pursuit() ? std::optional(coefficients_) : std::nullopt;
}

std::optional<double> ConvexSolver::allowed_misfit(double y_norm) const {
  if (form_ != Form::bpdn || block_ > 1 || settings_.has("solver.weights")) return std::nullopt;
  return misfit_.likely_for(y_norm);
}

Demand ConvexSolver::demand() const {
  const double steps = std::min(600.0, static_cast<double>(rule().max_iterations));
  return fallback_.add_demand(
      {.bytes = size().vectors(9, 9),
       .bytes_each = settings_.has("solver.weights") ? sizeof(double) * size().N : 0,
       .cost = steps * (2 * size().A.product_cost + size().vectors(0.6, 0.6) + 5e3)});
}

void ConvexSolver::prepare() {
  if (!settings_.has("solver.weights") || !weights_.empty()) return;
  const StoredArray stored(check_unchanged(settings_, "solver.weights"), "weights");
  weights_ = stored.read({0, 1}, {0, stored.columns()});
  has_zero_weights_ = std::ranges::min(weights_) == 0;
}

std::span<const double> ConvexSolver::weights_on(const Space& space) const {
  if (levels_ && weights_.empty())
    weights_ = CoefficientLayout(*levels_, space.group, space.field).spread(levels_->weights());
  if (levels_ || weights_.empty()) return weights_;
  return std::span(weights_).subspan(space.local.first, space.local.count);
}

template <class V>
ProgramOn<V> ConvexSolver::program(const Operator& A, const V& y) const {
  ProgramOn<V> program{
      {A, y}, form_, L1Norm(A.domain(), coefficients_, block_, weights_on(A.domain())), 0, norm(y)};
  if (has_zero_weights_)
    program.unpenalized = make_unpenalized_norm(program.penalty, A, size().A.column_energy);
  if (form_ == Form::bpdn) {
    program.parameter = misfit_.likely;
    if (misfit_.share > 0) program.parameter = program.parameter + misfit_.share * program.y_norm;
  } else if (form_ == Form::constrained_lasso) {
    program.parameter = settings_.real("solver.radius");
  } else if (settings_.has("solver.lambda")) {
    program.parameter = settings_.real("solver.lambda");
  } else {
    const auto set_lambda = [&](const V& residual, const NumberOf<V>& residual_norm) {
      V correlations = program.zero_x();
      adjoint(A, residual, correlations);
      program.parameter =
          settings_.real("solver.lambda_ratio") * program.penalty.dual(correlations);
      if (form_ == Form::square_root_lasso && residual_norm > 0)
        program.parameter = program.parameter / residual_norm;
    };
    if (!has_zero_weights_) {
      set_lambda(y, program.y_norm);
    } else if constexpr (std::is_same_v<V, Vector>) {
      const Vector residual = compute_unpenalized_residual(program, size().A.column_energy);
      set_lambda(residual, norm(residual));
    }
  }
  return program;
}

template Program ConvexSolver::program(const Operator&, const Vector&) const;
template ProgramOn<TracedVector> ConvexSolver::program(const Operator&, const TracedVector&) const;

double ConvexSolver::operator_norm(const Operator& A) const {
  if (size().A.largest_gain > 0) return size().A.largest_gain;
  return size().A.orthonormal_rows ? 1 : 1.03 * estimate_norm(A);
}

}  // namespace phaseline
