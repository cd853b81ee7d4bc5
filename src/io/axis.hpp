#pragma once

#include "core/key.hpp"
#include "core/settings.hpp"
#include "io/expression.hpp"
#include "io/input_file.hpp"

namespace phaseline {

inline constexpr std::size_t most_grid_points = 250'000;

/// A key that follows an open key has no value yet. Its setting is then "=" and its formula.
inline bool is_deferred(const Value& value) {
  const auto* text = std::get_if<std::string>(&value);
  return text != nullptr && text->starts_with('=');
}

inline bool is_known(const Settings& settings, std::string_view key) {
  return settings.has(key) && !is_deferred(settings.at(key));
}

/// Thrown by a lookup for a key that is open or deferred.
struct NotYetKnown {};

/// The values that one entry gives its key: one, or several to sweep over.
class Axis {
 public:
  /// `name` is the key's full name. Throws InputError for text that the key cannot take.
  Axis(std::string name, Key key, Entry entry);

  static Axis fixed(std::string name, Value value, std::string origin);

  const std::string& name() const { return name_; }
  const Entry& entry() const { return entry_; }
  const Key& key() const { return key_; }
  std::size_t size() const { return std::max(numbers_.size(), values_.size()); }
  bool is_default() const { return entry_.text == key_.fallback; }

  /// From now on it refuses any other value; `source` says what fixes this one.
  void require(Value value, std::string source);

  /// Checked against the key's type and bounds.
  Value value(std::size_t index, const Formula::Lookup& lookup) const;

  /// Throws InputError with the file, the line, the key and its text.
  [[noreturn]] void refuse(const std::string& reason) const;

 private:
  Axis() = default;

  Value evaluate(std::size_t index, const Formula::Lookup& lookup) const;
  void read_numbers();
  void read_words();

  std::string name_;
  Key key_{};
  Entry entry_;
  std::vector<Formula> numbers_;
  std::vector<Value> values_;
  std::vector<std::pair<Value, std::string>> required_;
};

}  // namespace phaseline
