#include "experiments/catalogue.hpp"

#include <fmt/ranges.h>
#include "experiments/geometry/estimator.hpp"
#include "experiments/learning/lesson.hpp"
#include "io/stored_array.hpp"
#include "networks/trainer.hpp"
#include "problems/problem.hpp"

namespace phaseline {

Component<Experiment> transition_experiment();
Component<Experiment> recovery_experiment();
Component<Experiment> geometry_experiment();
Component<Experiment> generalization_experiment();
Component<Experiment> stability_experiment();

namespace {

Family plain_section(Declaration declaration) { return {declaration.name, "", "", {declaration}}; }

Settings data_facts(const Settings& files) {
  const bool is_kspace = files.has("data.kspace");
  const StoredArray stored(files.text(is_kspace ? "data.kspace" : "data.path"),
                           is_kspace ? "kspace" : "y");
  stored.scan([](std::span<const double>) {});
  Settings facts;
  if (is_kspace) {
    facts.set("data.shape", fmt::to_string(fmt::join(stored.shape(), "x")));
  } else {
    facts.set("problem.m", stored.columns());
    facts.set("data.count", stored.rows());
  }
  facts.set("data.complex", stored.field() == Field::complex ? "true" : "false");
  return facts;
}

}  // namespace

const Registry<Experiment>& experiments() {
  static const Registry<Experiment> registry(
      {"experiment", "experiment", ""},
      {transition_experiment(), recovery_experiment(), geometry_experiment(),
       generalization_experiment(), stability_experiment()});
  return registry;
}

const std::vector<Family>& component_families() {
  static const std::vector<Family> families{
      experiments().family(),
      signals().family(),
      ensembles().family(),
      links().family(),
      noises().family(),
      solvers().family(),
      estimators().family(),
      lessons().family(),
      plain_section(TrainingPlan::declaration()),
      plain_section(
          {.name = "data",
           .summary = "The measurements for 'phaseline solve'. Its [signal] takes only complex, "
                      "which is true if the data or the operator are, and nonnegative.",
           .keys =
               {Key::of(Key::Type::file, "path",
                        "An array file that holds y: a vector, or one in each row."),
                Key::of(
                    Key::Type::file, "kspace",
                    "In place of that: an array file whose kspace is one array or a stack. "
                    "operator.mask is broadcast over it, and entries off the mask are ignored.")},
           .facts = data_facts})};
  return families;
}

const Family& family_of(const std::string& section) {
  return *std::ranges::find(component_families(), section, &Family::section);
}

std::vector<std::string> recovery_sections() {
  return {"signal", "operator", "link", "noise", "solver"};
}
std::vector<std::string> training_sections() { return {"signal", "network", "train"}; }

std::vector<Family> solving_families(const std::string& complex_default) {
  // The data come first, since a mask is broadcast to their shape.
  return {family_of("data"),
          family_of("operator"),
          plain_section(
              {"signal",
               "",
               {Key::flag("complex", complex_default, ""), Key::flag("nonnegative", "false", "")}}),
          family_of("link"),
          family_of("noise"),
          family_of("solver")};
}

}  // namespace phaseline
