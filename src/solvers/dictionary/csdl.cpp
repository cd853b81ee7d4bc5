// Convolutional sparse dictionary learning (Singh, Poczos and Ma, 2017).
#include "solvers/dictionary/dictionary_solver.hpp"

namespace phaseline {
namespace {

class Csdl : public DictionarySolver {
 public:
  explicit Csdl(const Settings& settings)
      : DictionarySolver(settings), is_plain_(settings.text("solver.method") == "plain") {
    if (is_plain_ && sparsity_.lambda > 0)
      throw SettingError("solver.method", "plain is for the constrained program");
  }

  std::string objective() const override { return program("y - sum_k R_k * D_k"); }

  std::map<std::string, std::vector<Index>> part_shapes() const override {
    auto shapes = DictionarySolver::part_shapes();
    shapes["activations"] = {layout_.size(), layout_.atoms};
    return shapes;
  }

 private:
  /// For method = plain, the number of steps is a parameter of the estimator and not a limit.
  Index get_plain_step_count() const {
    return rule().has_iteration_budget ? rule().max_iterations : rule().nominal_iterations;
  }

  Demand method_demand() const override {
    const auto atoms = static_cast<double>(layout_.atoms);
    if (is_plain_) {
      const ConvolutionCosts costs(layout_);
      return {.bytes = size().vectors(8 * atoms, 1),
              .bytes_each = costs.bytes(),
              .cost = static_cast<double>(get_plain_step_count()) *
                      (costs.scan_cost() + 15 * size().N * atoms)};
    }
    Demand demand = alternation_demand(layout_);
    demand.bytes += size().vectors(atoms, 0);
    return demand;
  }

  std::unique_ptr<Iteration> start_method(const Observation& observation) const override {
    if (!is_plain_) return start_alternation(observation.y, task(layout_), observation.A);
    return start_plain(observation, task(layout_), settings_.real("solver.step"),
                       get_plain_step_count(), observation.random);
  }

  bool is_plain_;
};

}  // namespace

Component<Solver> csdl_solver() {
  return {DictionarySolver::declaration(
              "csdl",
              "Convolutional sparse dictionary learning: denoises y as a sum of shifted atoms, "
              "which it learns unless it is given them.",
              "signal.atoms",
              {Key::choice("method", "working_set", {"working_set", "plain"},
                           "plain takes max_iterations projected gradient steps from random "
                           "atoms, 500 by default, as Singh, Poczos and Ma (2017) do."),
               Key::real("step", "0.01", {0, 1e100, true},
                         "For plain: step t has this length over sqrt(t).")}),
          construct<Csdl>};
}

}  // namespace phaseline
