#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace phaseline {

/// One `key = value`, as typed.
struct Entry {
  /// With its section, in lower case.
  std::string key;
  /// Without comment or quotes.
  std::string text;
  /// "FILE:LINE", or "command line".
  std::string origin;
  bool from_file = true;
  /// What the files that it names are relative to; empty for the working directory.
  std::filesystem::path folder = {};
};

/// Reads an INI file. Throws InputError for a line that is malformed or ambiguous.
std::vector<Entry> read_input_file(const std::filesystem::path& path);

/// Reads one `--section.key=value`.
Entry parse_override(const std::string& argument);

}  // namespace phaseline
