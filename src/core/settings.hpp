#pragma once

#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/index.hpp"

namespace phaseline {

/// Flags are the texts "true" and "false".
using Value = std::variant<Index, double, std::string>;

/// As a user would type it.
std::string to_text(const Value& value);
double to_number(const Value& value);
/// The sides of a shape such as "64x32"; none if the text is not one.
std::vector<Index> to_sides(const std::string& shape);

/// One checked value for each key of a grid point, by full name, such as "operator.name".
class Settings {
 public:
  using Map = std::map<std::string, Value, std::less<>>;

  bool has(std::string_view key) const { return values_.contains(key); }
  const Value& at(std::string_view key) const;
  Index integer(std::string_view key) const { return std::get<Index>(at(key)); }
  double real(std::string_view key) const { return to_number(at(key)); }
  const std::string& text(std::string_view key) const { return std::get<std::string>(at(key)); }
  bool flag(std::string_view key) const { return text(key) == "true"; }
  double real_or(std::string_view key, double absent) const {
    return has(key) ? real(key) : absent;
  }
  bool is_on(std::string_view key) const { return has(key) && flag(key); }
  const Map& values() const { return values_; }

  void set(const std::string& key, Value value) { values_[key] = std::move(value); }
  void erase(const std::string& key) { values_.erase(key); }
  Settings with(const std::string& key, Value value) const;

  /// The keys of some sections alone.
  Settings within(const std::vector<std::string>& sections) const;

  /// One `key = value` line for each, which `parse` reads back exactly.
  std::string serialize() const;
  static Settings parse(const std::string& lines);

  bool operator==(const Settings&) const = default;

 private:
  Map values_;
};

}  // namespace phaseline
