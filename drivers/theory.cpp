#include <fmt/ranges.h>

#include <boost/algorithm/string/predicate.hpp>

#include "command.hpp"
#include "core/errors.hpp"
#include "formulas/named_formulas.hpp"
#include "io/grid.hpp"

namespace phaseline {
namespace {

const NamedFormula& find_formula(const std::string& name) {
  std::vector<std::string> names;
  for (const NamedFormula& formula : named_formulas()) {
    if (formula.declaration.name == name) return formula;
    names.push_back(formula.declaration.name);
  }
  throw InputError("there is no theory named {}; choose from {}", name, fmt::join(names, ", "));
}

Grid grid_of(const Declaration& formula, std::vector<Entry> entries) {
  std::vector<Axis> axes;
  std::vector<std::string> names;
  for (const Key& key : formula.keys) {
    Entry chosen{key.name, key.fallback, "default"};
    std::erase_if(entries, [&](const Entry& entry) {
      const bool matches = boost::iequals(entry.key, key.name);
      if (matches) chosen = entry;
      return matches;
    });
    if (chosen.text.empty())
      throw InputError("{} needs --{}=, {}", formula.name, key.name, key.allowed());
    axes.emplace_back(key.name, key, chosen);
    names.push_back(key.name);
  }
  if (!entries.empty()) {
    throw InputError("{} has no key {}; it takes {}", formula.name, entries.front().key,
                     fmt::join(names, ", "));
  }
  return {std::move(axes), "command line"};
}

int theory(const Arguments& arguments) {
  const NamedFormula& formula = find_formula(arguments.operand);
  Table table;
  grid_of(formula.declaration, arguments.overrides).for_each([&](const Settings& settings) {
    table.add(formula.evaluate(settings));
  });
  fmt::print("{}", table.to_csv());
  return exit_status::done;
}

}  // namespace

Command theory_command() {
  return {.name = "theory",
          .operand = "NAME",
          .summary = "Prints a curve or a law as CSV, with no simulation.",
          .takes_overrides = true,
          .run = theory};
}

}  // namespace phaseline
