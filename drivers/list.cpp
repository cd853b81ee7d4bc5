#include <boost/algorithm/string/replace.hpp>

#include "command.hpp"
#include "experiments/catalogue.hpp"
#include "experiments/schema.hpp"
#include "formulas/named_formulas.hpp"
#include "io/spelling.hpp"
#include "problems/problem.hpp"

namespace phaseline {
namespace {

std::vector<Family> everything() {
  std::vector<Family> families{{"general", "", "", {run_declaration(), Problem::declaration()}}};
  std::ranges::copy(component_families(), std::back_inserter(families));
  Family& theory = families.emplace_back(Family{"theory", "", ""});
  for (const NamedFormula& formula : named_formulas()) {
    theory.declarations.push_back(formula.declaration);
  }
  return families;
}

std::string heading(const Family& family) {
  if (family.selector.empty()) return family.section;
  return fmt::format("{} (chosen by {}{})", family.section, family.selector,
                     family.fallback.empty() ? "" : ", default " + family.fallback);
}

std::string as_text(const Declaration& component) {
  std::string text = fmt::format("  {}: {}\n", component.name, component.summary);
  for (const Key& key : component.keys) {
    text += fmt::format("      {:<28} {} Takes {}.\n",
                        key.name + (key.fallback.empty() ? "" : " = " + key.fallback), key.help,
                        key.allowed());
  }
  return text;
}

std::string as_markdown(const Declaration& component) {
  const auto escaped = [](const std::string& text) {
    return boost::replace_all_copy(boost::replace_all_copy(text, "|", "\\|"), "*", "\\*");
  };
  std::string text = fmt::format("\n### `{}`\n\n{}\n", component.name, escaped(component.summary));
  if (!component.keys.empty()) text += "\n| Key | Default | Takes | Meaning |\n|---|---|---|---|\n";
  for (const Key& key : component.keys) {
    text += fmt::format("| `{}` | {} | {} | {} |\n", key.name,
                        key.fallback.empty() ? "" : "`" + key.fallback + "`", key.allowed(),
                        escaped(key.help));
  }
  return text;
}

int list(const Arguments& arguments) {
  const std::string& wanted = arguments.operand;
  const bool markdown = arguments.options.contains("markdown");
  std::vector<std::string> names;
  std::string text;
  for (const Family& family : everything()) {
    names.push_back(family.section);
    std::string members;
    if (!family.shared_keys.empty() && (wanted.empty() || wanted == family.section)) {
      const Declaration shared{"any " + family.section, "Keys that each of them takes.",
                               family.shared_keys};
      members = markdown ? as_markdown(shared) : as_text(shared);
    }
    for (const Declaration& component : family.declarations) {
      names.push_back(component.name);
      if (wanted.empty() || wanted == family.section || wanted == component.name) {
        members += markdown ? as_markdown(component) : as_text(component);
      }
    }
    if (!members.empty()) text += (markdown ? "\n## " : "\n") + heading(family) + "\n" + members;
  }
  if (text.empty()) {
    throw InputError("nothing is named {}; did you mean {}?", wanted, nearest_name(wanted, names));
  }
  if (markdown) fmt::print("# Keys and components\n\nWritten by `phaseline list --markdown`.\n\n");
  fmt::print("{}", text.substr(1));
  return exit_status::done;
}

}  // namespace

Command list_command() {
  return {.name = "list",
          .operand = "[NAME]",
          .summary = "Shows components with their keys and defaults.",
          .options = {{"markdown", "", "Writes the reference page."}},
          .run = list};
}

}  // namespace phaseline
