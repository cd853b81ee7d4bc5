#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <string>
#include <vector>

#include "core/settings.hpp"

namespace phaseline {

/// The values that a numeric key allows.
struct Bounds {
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
  bool excludes_low = false;
  bool excludes_high = false;

  bool contain(double value) const;
};

/// The one declaration of a key. Validation, `phaseline list` and the reference page all read it.
struct Key {
  enum class Type : std::uint8_t {
    integer,
    real,
    flag,
    choice,
    shape,
    layers,
    text,
    path,      // to write, relative to the working directory
    file,      // to read, relative to the input
    command,   // runs in the input's folder
    open_key,  // names another key, to which the experiment gives its values
  };

  std::string name;
  Type type;
  /// As a user would type it, so it can be a formula or a list. Empty if there is no default.
  std::string fallback;
  std::string help;
  Bounds bounds = {};
  std::vector<std::string> choices = {};
  /// False if a stored study stays the same study when this changes.
  bool identifies = true;
  /// For a budget with no default: the nominal count, which scales the limits that apply without
  /// it.
  Index nominal_count = 0;

  static Key integer(std::string name, std::string fallback, Bounds bounds, std::string help);
  static Key real(std::string name, std::string fallback, Bounds bounds, std::string help);
  static Key flag(std::string name, std::string fallback, std::string help);
  static Key choice(std::string name, std::string fallback, std::vector<std::string> choices,
                    std::string help);
  /// Of any other type, with no default.
  static Key of(Type type, std::string name, std::string help);

  Key not_identifying() const;

  bool is_numeric() const { return type == Type::integer || type == Type::real; }
  /// Such as "a whole number in [1, 100]".
  std::string allowed() const;
};

/// What users see of a component.
struct Declaration {
  std::string name;
  std::string summary;
  std::vector<Key> keys = {};
  /// The sections of the input that it brings into the study.
  std::vector<std::string> sections = {};
  /// Checks the files that it names, and returns the settings that their contents fix. With those
  /// stored, a result can be read without the files.
  std::function<Settings(const Settings& files)> facts = {};
  /// Runs on each point of an input that chooses this component, before the component is built. It
  /// may replace values in `point`, or throw SettingError. It never runs on a stored point, so a
  /// result from an earlier release opens even if its input would be rejected today.
  std::function<void(Settings& point)> resolve_input = {};
};

}  // namespace phaseline
