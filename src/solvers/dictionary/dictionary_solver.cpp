#include "solvers/dictionary/dictionary_solver.hpp"

#include <utility>

#include "operators/convolution/dictionary.hpp"
#include "operators/transforms/line_transform.hpp"
#include "solvers/dictionary/atom_update.hpp"
#include "solvers/dictionary/background.hpp"

namespace phaseline {

void require_denoising(const Settings& settings) {
  const std::string& name = settings.text("solver.name");
  if (settings.text("operator.name") != "identity")
    throw SettingError("solver.name", "{} denoises, so it needs the operator identity", name);
  if (settings.text("link.name") != "linear")
    throw SettingError("link.name", "{} needs the linear link", name);
  if (settings.is_on("signal.complex"))
    throw SettingError("solver.name", "{} needs a real signal", name);
}

DictionarySolver::DictionarySolver(const Settings& settings)
    : Solver(settings),
      settings_(settings),
      layout_(AtomLayout::of(settings, "solver")),
      sparsity_{.nonnegative = settings.flag("solver.nonnegative")} {
  require_denoising(settings);
  if (settings.text("solver.program") == "penalised") {
    sparsity_.lambda = settings.real("solver.lambda");
  } else if (settings.has("solver.lambda")) {
    throw SettingError("solver.lambda",
                       "this is the penalty of program = penalised; the bound on |R|_1 is radius");
  } else {
    sparsity_.radius = settings.real("solver.radius");
  }
  if (const Index side = settings.integer("solver.background"); side > 0) {
    windows_ = {layout_.rows, layout_.columns, std::min(side, layout_.rows),
                std::min(side, layout_.columns), 1};
  }
}

Declaration DictionarySolver::declaration(std::string name, std::string summary, std::string atoms,
                                          const std::vector<Key>& own) {
  std::vector<Key> keys{
      Key::integer("atoms", std::move(atoms), {1, 1e4}, "K, the number of atoms; else 1."),
      Key::integer("length", "signal.length", {1, 1e8}, "An atom's samples along a row."),
      Key::integer("height", "signal.height", {1, 1e8}, "Its rows, in an image; else length."),
      Key::choice("program", "constrained", {"constrained", "penalised"},
                  "Bounds |R|_1 by radius, or adds lambda |R|_1 to half the squared misfit."),
      Key::real("radius", "k", {0, 1e100}, "For the constrained program."),
      Key::real("lambda", "", {0, 1e100, true}, "For the penalised program."),
      Key::flag("nonnegative", "false", "Forbids negative activations."),
      Key::of(Key::Type::file, "dictionary",
              "An array file or a solution whose atoms, or else x, are known. They are scaled to "
              "unit length."),
      Key::flag("learn", "false", "Takes that dictionary only as the start."),
      Key::integer("background", "0", {0, 1e9},
                   "Sets aside the local means over windows of this side, and codes the rest. "
                   "Photographs need it; 0 sets nothing aside."),
      Key::integer("restarts", "2", {0, 1e6},
                   "Tries new atoms in place of the least used, until so many fail in a row."),
      Key::integer("working_set", "", {1, 2147483647},
                   "The most activations that can be nonzero, at about 160 bytes each; by default "
                   "2^24.")};
  keys.insert(keys.end(), own.begin(), own.end());
  return {.name = std::move(name),
          .summary = std::move(summary),
          .keys = StoppingRule::add_keys(std::move(keys), "1e-4", "500",
                                         "the relative duality gap in R, and the relative fall of "
                                         "the objective in a round of learning"),
          .facts = [](const Settings& files) { return dictionary_facts(files, "solver"); }};
}

void DictionarySolver::prepare() {
  if (atoms_.empty() && settings_.has("solver.dictionary"))
    atoms_ = read_dictionary(settings_, "solver");
  // FFTW's first plan of a length takes longer than a small solve, and is remembered.
  if (!std::exchange(is_planned_, true))
    static_cast<void>(RealFourier(ConvolutionCosts(layout_).fourier_length()));
}

Demand DictionarySolver::demand() const {
  Demand demand = method_demand();
  if (!windows_) return demand;
  demand.bytes += size().vectors(8, 0);
  demand.bytes_each += ConvolutionCosts(*windows_).bytes();
  return demand;
}

std::unique_ptr<Iteration> DictionarySolver::start(const Observation& observation) const {
  if (!windows_) return start_method(observation);
  return above_background(observation, *windows_,
                          [this](const Observation& detail) { return start_method(detail); });
}

std::map<std::string, std::vector<Index>> DictionarySolver::part_shapes() const {
  std::map<std::string, std::vector<Index>> shapes{{"atoms", layout_.shape()}};
  if (windows_) shapes["background"] = {layout_.size()};
  return shapes;
}

DictionaryTask DictionarySolver::task(const AtomLayout& layout) const {
  const bool is_unread = atoms_.empty() && settings_.has("solver.dictionary");
  return {.layout = layout,
          .sparsity = sparsity_,
          .atoms = is_unread ? read_dictionary(settings_, "solver") : atoms_,
          .learns = learns(),
          .tolerance = rule().tolerance,
          .capacity = capacity(),
          .restarts = settings_.integer("solver.restarts")};
}

Demand DictionarySolver::alternation_demand(const AtomLayout& layout) const {
  const ConvolutionCosts costs(layout);
  const auto places = static_cast<double>(std::min(layout.positions() * layout.atoms, capacity()));
  const double rest = learns() && layout.atoms > 1 ? static_cast<double>(layout.size()) : 0;
  const double active = std::min(3 * settings_.real_or("problem.k", 0), places);
  const double round = 3 * costs.scan_cost() + 100 * costs.least_cost(static_cast<Index>(active));
  return {.bytes = 160 * places + sizeof(double) * rest,
          .bytes_each = 2 * costs.bytes() + (learns() ? atom_update_bytes(layout) : 0),
          .cost = (learns() ? 40 : 3) * (round + 1e5)};
}

std::string DictionarySolver::program(const std::string& model) const {
  const bool is_penalised = sparsity_.lambda > 0;
  return fmt::format("minimise |{}|^2/2{} over {}{}{}{}", model,
                     is_penalised ? " + lambda |R|_1" : "", sparsity_.nonnegative ? "R >= 0" : "R",
                     is_penalised ? "" : " with |R|_1 <= radius",
                     learns() ? ", and atoms of length at most 1" : "",
                     windows_ ? ", where y is less its background" : "");
}

}  // namespace phaseline
