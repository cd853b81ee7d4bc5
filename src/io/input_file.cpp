#include "io/input_file.hpp"

#include <boost/algorithm/string.hpp>
#include <boost/program_options/errors.hpp>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <cstring>
#include <fstream>
#include <map>
#include <sstream>

#include "core/errors.hpp"

namespace phaseline {
namespace {

namespace options = boost::program_options;

constexpr std::size_t largest_file = 1 << 20;

std::string read_text(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::string text(largest_file + 1, '\0');
  file.read(text.data(), std::ssize(text));
  if (!file.is_open() || file.bad()) {
    throw InputError("cannot read {}: {}", path.string(), std::strerror(errno));
  }
  text.resize(file.gcount());
  if (text.find('\0') != std::string::npos) {
    throw InputError("{} is not an input: it is binary, or UTF-16 text that must be saved as UTF-8",
                     path.string());
  }
  if (text.size() > largest_file) throw InputError("{} is over 1 MiB long", path.string());
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  boost::replace_all(text, "\r\n", "\n");
  boost::replace_all(text, "\r", "\n");
  boost::replace_all(text, "\xC2\xA0", " ");  // the no-break space of text pasted from a page
  return text;
}

std::string before_semicolon(const std::string& line, std::size_t at, bool opens_word) {
  std::string before = line.substr(0, at);
  const std::string after = boost::trim_copy(line.substr(at + 1));
  const bool numbers_follow = after.find_first_of("0123456789") != std::string::npos &&
                              after.find_first_not_of("0123456789.,;^e+- \t") == std::string::npos;
  const bool follows_value = before.find('=') != std::string::npos;
  if (!follows_value || after.empty() || (opens_word && !numbers_follow)) return before;
  throw InputError(
      "';' could separate values or start a comment; use ',' for a list, or ' #' for a comment");
}

/// Boost knows only # comments, and would cut a value at a # without a word.
std::string without_comment(const std::string& line) {
  const auto is_blank = [&](std::size_t at) {
    return at >= line.size() || line[at] == ' ' || line[at] == '\t';
  };
  char quote = 0;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const char letter = line[at];
    const bool opens_word = at == 0 || is_blank(at - 1);
    if (letter == quote) {
      quote = 0;
    } else if (quote == 0 && (letter == '"' || letter == '\'')) {
      if (opens_word || line[at - 1] == '=' || line[at - 1] == ',') quote = letter;
    } else if (letter == '#') {
      if (quote == 0 && (opens_word || is_blank(at + 1))) return line.substr(0, at);
      throw InputError("a value cannot hold '#'; put a space before it to start a comment");
    } else if (letter == ';' && quote == 0) {
      return before_semicolon(line, at, opens_word);
    }
  }
  return line;
}

std::string unquoted(std::string text) {
  boost::trim(text);
  if (text.size() >= 2 && (text.front() == '"' || text.front() == '\'') &&
      text.find(text.front(), 1) == text.size() - 1) {
    return text.substr(1, text.size() - 2);
  }
  return text;
}

/// Boost reports no line numbers, so it gets one line at a time, under that line's section.
std::vector<options::option> parse_line(const std::string& section, const std::string& line) {
  std::istringstream stream(section + '\n' + line);
  const options::options_description any_key;
  try {
    return options::parse_config_file(stream, any_key, true).options;
  } catch (const options::error&) {
    throw InputError("expected 'key = value' or '[section]', found '{}'", line);
  }
}

}  // namespace

std::vector<Entry> read_input_file(const std::filesystem::path& path) {
  std::istringstream lines(read_text(path));
  std::vector<Entry> entries;
  std::map<std::string, int> first_line;
  std::string section;
  int number = 0;
  for (std::string line; std::getline(lines, line);) {
    const std::string origin = fmt::format("{}:{}", path.string(), ++number);
    try {
      line = boost::trim_copy(without_comment(line));
      if (line.size() > 2 && line.front() == '[' && line.back() == ']') {
        section = boost::erase_all_copy(line, " ");
        continue;
      }
      for (const options::option& option : parse_line(section, line)) {
        const std::string key = boost::to_lower_copy(option.string_key);
        if (const auto [first, added] = first_line.emplace(key, number); !added) {
          throw InputError("{} is already set on line {}", option.string_key, first->second);
        }
        const std::string text = unquoted(option.value.front());
        if (text.empty()) throw InputError("{} has no value", option.string_key);
        entries.push_back({key, text, origin, true, path.parent_path()});
      }
    } catch (const InputError& error) {
      throw InputError("{}: {}", origin, error.what());
    }
  }
  return entries;
}

Entry parse_override(const std::string& argument) {
  const std::size_t equals = argument.find('=');
  return {.key = boost::to_lower_copy(argument.substr(2, equals - 2)),
          .text = unquoted(argument.substr(equals + 1)),
          .origin = "command line",
          .from_file = false};
}

}  // namespace phaseline
