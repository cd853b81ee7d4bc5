#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace phaseline {

/// One number of a list, which can depend on other keys.
struct Formula {
  using Lookup = std::function<double(const std::string& key)>;

  std::function<double(const Lookup&)> evaluate;
  /// Comes from a progression or another key, so a key that needs a whole number rounds it.
  bool rounds = false;
  /// For a whole item of a list: text that gives it alone.
  std::string text = {};
};

/// Reads numbers, `linspace(a, b, n)` and `geomspace(a, b, n)`, separated by commas. A number can
/// use + - * / ^, brackets, sqrt, log, log2, exp, floor, ceil, min, max, and the names of keys.
/// Throws InputError, also for more than `most` values.
std::vector<Formula> parse_numbers(std::string_view text, std::size_t most);

}  // namespace phaseline
