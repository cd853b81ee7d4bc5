#include "core/petsc_options.hpp"

#include <fmt/ranges.h>
#include <petscsys.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <set>
#include <sstream>
#include <string_view>
#include <vector>

#include "core/errors.hpp"

namespace phaseline {
namespace {

/// An option whose name contains one of these, between underscores, only produces diagnostics or
/// says where options come from.
constexpr auto diagnostic_terms = std::to_array<std::string_view>({"log",
                                                                   "view",
                                                                   "viewer",
                                                                   "monitor",
                                                                   "info",
                                                                   "help",
                                                                   "version",
                                                                   "history",
                                                                   "draw",
                                                                   "display",
                                                                   "nox",
                                                                   "malloc",
                                                                   "debug",
                                                                   "debugger",
                                                                   "checkstack",
                                                                   "on_error",
                                                                   "error_output",
                                                                   "signal_handler",
                                                                   "check_pointer",
                                                                   "objects_dump",
                                                                   "options",
                                                                   "skip_petscrc",
                                                                   "converged_reason",
                                                                   "converged_rate",
                                                                   "get_total_flops",
                                                                   "citations",
                                                                   "objects_left",
                                                                   "fp_trap"});
/// These diagnostics apply the operator, which counts in `operator_calls` and toward `max_calls`.
constexpr auto product_terms =
    std::to_array<std::string_view>({"true_residual", "final_residual", "explicit"});

bool can_change_numbers(std::string_view name) {
  const std::string delimited = fmt::format("_{}_", name.substr(1));
  const auto is_in_name = [&](std::string_view term) {
    return delimited.find(fmt::format("_{}_", term)) != std::string::npos;
  };
  return std::ranges::any_of(product_terms, is_in_name) ||
         std::ranges::none_of(diagnostic_terms, is_in_name);
}

}  // namespace

std::string read_numerical_petsc_options() {
  char* database = nullptr;
  check_petsc(PetscOptionsGetAll(nullptr, &database));
  std::istringstream tokens(database);
  check_petsc(PetscFree(database));

  // Each option is its name, followed by the tokens of its value.
  std::vector<std::vector<std::string>> options;
  for (std::string token; tokens >> token;) {
    PetscBool is_name = PETSC_FALSE;
    check_petsc(PetscOptionsValidKey(token.c_str(), &is_name));
    if (is_name == PETSC_TRUE || options.empty()) {
      std::ranges::transform(token, token.begin(),
                             [](unsigned char letter) { return std::tolower(letter); });
      options.emplace_back();
    }
    options.back().push_back(token);
  }
  std::set<std::string> sorted;
  for (const std::vector<std::string>& option : options) {
    if (can_change_numbers(option.front())) sorted.insert(fmt::to_string(fmt::join(option, " ")));
  }
  return fmt::to_string(fmt::join(sorted, " "));
}

}  // namespace phaseline
