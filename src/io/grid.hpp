#pragma once

#include <array>
#include <map>

#include "io/axis.hpp"

namespace phaseline {

/// What a name in the formula of the key `asking` can mean, in order: a key of the same section,
/// a size, or a key's full name.
std::array<std::string, 3> full_names(const std::string& asking, const std::string& name);
/// In a formula, a flag counts as 0 or 1, and a shape as its number of entries.
double formula_value(const std::string& name, const Value& value);

/// The product of some axes, whose formulas can refer to each other.
class Grid {
 public:
  /// `origin` stands in errors about keys that no axis sets. Formulas that refer to `open_key` are
  /// deferred, and a default that refers to a key with no value has none itself.
  Grid(std::vector<Axis> axes, std::string origin, const std::string& open_key = "");

  double size() const;
  /// Throws InputError for the first axis with several values.
  void refuse_lists(const std::string& reason) const;
  /// Visits every point, the last axis varying fastest. A SettingError from `visit` is rethrown
  /// with the place where its key was set.
  void for_each(const std::function<void(Settings)>& visit) const;

 private:
  class Resolver;

  std::vector<Axis> axes_;
  std::map<std::string, std::size_t> by_lower_name_;
  std::string origin_;
  std::string lower_open_key_;
};

}  // namespace phaseline
