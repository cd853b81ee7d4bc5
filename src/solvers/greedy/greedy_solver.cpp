#include "solvers/greedy/greedy_solver.hpp"

namespace phaseline {

GreedySolver::GreedySolver(const Settings& settings)
    : Solver(settings), k_(sparsity(settings)), scaling_(settings) {}

Index GreedySolver::sparsity(const Settings& settings) {
  if (settings.has("solver.k")) return settings.integer("solver.k");
  throw SettingError("solver.name", "{} must be told the sparsity; set solver.k",
                     settings.text("solver.name"));
}

std::vector<Key> GreedySolver::keys(std::vector<Key> own, const std::string& nominal_iterations) {
  own.insert(own.begin(), Key::integer("k", "problem.k", {0, 2147483647},
                                       "The nonzero entries that it looks for."));
  return StoppingRule::add_keys(std::move(own), "1e-8", nominal_iterations,
                                "|A x - y| / |y|, or else the relative step");
}

std::string GreedySolver::objective() const {
  return "min |A x - y| subject to |x|_0 <= solver.k, greedily";
}

Demand GreedySolver::demand_of(double passes, double sparse_products) const {
  const double product = size().A.product_cost;
  const double overhead = size().vectors(0.5, 0.2) + 2e3;
  if (!size().has_plain_columns()) {
    return {.bytes = size().vectors(17, 5),
            .cost = (passes + sparse_products) * (product + overhead)};
  }
  const double share = std::min(1.0, static_cast<double>(k_) / size().N);
  return {.bytes = size().vectors(17, 5) + 2 * size().m * size().N,
          .cost = 3 * product + passes * (0.15 * product + overhead) +
                  sparse_products * (share * product + overhead)};
}

}  // namespace phaseline
