#include "io/axis.hpp"

#include <fmt/ranges.h>

#include <boost/algorithm/string.hpp>
#include <cmath>
#include <map>

#include "core/errors.hpp"
#include "io/spelling.hpp"

namespace phaseline {
namespace {

/// An error that already says where it arose.
struct LocatedError : InputError {
  using InputError::InputError;
};

/// Refuses commas that may be part of a number, as in 0,5 or 16,384. Arguments in brackets have a
/// known count, so they cannot be misread.
void refuse_ambiguous_commas(const Key& key, const Entry& entry) {
  if (entry.text.find('(') != std::string::npos) return;
  std::vector<std::string> items;
  boost::split(items, entry.text, boost::is_any_of(","));
  // In 25,50,100 the short group shows that none of the commas marks thousands.
  const bool is_plainly_a_list =
      std::any_of(items.begin() + 1, items.end(), [](const std::string& item) {
        return !item.empty() && item.front() != ' ' && boost::trim_copy(item).size() != 3;
      });
  constexpr const char* digits = "0123456789";
  for (std::size_t i = 0; i + 1 < items.size(); ++i) {
    const std::string& before = items[i];
    const std::string& after = items[i + 1];
    const std::size_t leading = before.size() - (before.find_last_not_of(digits) + 1);
    const std::size_t trailing = std::min(after.find_first_not_of(digits), after.size());
    if (leading == 0 || trailing == 0) continue;
    if (before.find_first_of(".^eE") != before.npos || after.find('^') != after.npos) continue;
    const bool padded = trailing > 1 && after.front() == '0';
    if (key.type == Key::Type::real && after.find('.') == after.npos) {
      throw InputError(
          "the comma is ambiguous; write '{0}.{1}' for one number, or '{0}, {1}' for two",
          boost::trim_copy(before), after);
    }
    // On a command line, spaces need quoting, so a bare comma is the usual way to write a list.
    if (padded || (entry.from_file && !is_plainly_a_list && leading <= 3 && trailing == 3)) {
      throw InputError(
          "the comma is ambiguous; write '{0}{1}' for one number, or '{0}, {1}' for two",
          boost::trim_copy(before), after);
    }
  }
}

std::string with_home(const std::string& path) {
  const char* home = std::getenv("HOME");
  return path.starts_with("~/") && home != nullptr ? home + path.substr(1) : path;
}

}  // namespace

Axis::Axis(std::string name, Key key, Entry entry)
    : name_(std::move(name)), key_(std::move(key)), entry_(std::move(entry)) {
  try {
    using enum Key::Type;
    if (key_.type == path) {
      values_ = {with_home(entry_.text)};
    } else if (key_.type == file) {
      values_ = {weakly_canonical(absolute(entry_.folder / with_home(entry_.text))).string()};
    } else if (key_.type == text || key_.type == command || key_.type == open_key) {
      if (entry_.text.starts_with('=')) throw InputError("it cannot start with '='");
      values_ = {entry_.text};
    } else if (key_.is_numeric()) {
      read_numbers();
    } else {
      read_words();
    }
  } catch (const std::runtime_error& error) {
    refuse(error.what());
  }
}

Axis Axis::fixed(std::string name, Value value, std::string origin) {
  Axis axis;
  axis.entry_ = {name, to_text(value), std::move(origin)};
  axis.name_ = std::move(name);
  axis.values_ = {std::move(value)};
  return axis;
}

void Axis::require(Value value, std::string source) {
  required_.emplace_back(std::move(value), std::move(source));
}

void Axis::read_numbers() {
  refuse_ambiguous_commas(key_, entry_);
  numbers_ = parse_numbers(entry_.text, most_grid_points);
}

void Axis::read_words() {
  if (key_.type == Key::Type::flag && entry_.text.find('.') != std::string::npos) {
    numbers_ = parse_numbers(entry_.text, most_grid_points);  // follows another flag
    if (std::ranges::all_of(numbers_, &Formula::rounds)) return;
  }
  static const std::map<std::string, std::string> flags{{"yes", "true"},  {"on", "true"},
                                                        {"1", "true"},    {"no", "false"},
                                                        {"off", "false"}, {"0", "false"}};
  std::vector<std::string> words;
  boost::split(words, boost::trim_right_copy_if(entry_.text, boost::is_any_of(", ")),
               boost::is_any_of(","));
  for (std::string& word : words) {
    word = boost::to_lower_copy(boost::trim_copy_if(word, boost::is_any_of(" \t\"'")));
    if (key_.type == Key::Type::flag && flags.contains(word)) word = flags.at(word);
    if (key_.type == Key::Type::shape || key_.type == Key::Type::layers) {
      word = fmt::to_string(fmt::join(to_sides(boost::erase_all_copy(word, " ")), "x"));
      if (word.empty() || (key_.type == Key::Type::shape && std::ranges::count(word, 'x') > 2))
        throw InputError("a shape is {}", key_.allowed());
    } else if (std::ranges::find(key_.choices, word) == key_.choices.end()) {
      throw InputError("'{}' is not {}; did you mean {}?", word, key_.allowed(),
                       nearest_name(word, key_.choices));
    }
  }
  values_.assign(words.begin(), words.end());
}

Value Axis::value(std::size_t index, const Formula::Lookup& lookup) const {
  Value result = evaluate(index, lookup);
  for (const auto& [needed, source] : required_) {
    if (result != needed)
      refuse(fmt::format("{} gives {}, not {}", source, to_text(needed), to_text(result)));
  }
  return result;
}

Value Axis::evaluate(std::size_t index, const Formula::Lookup& lookup) const {
  if (!values_.empty()) return values_[index];
  double number = 0;
  try {
    number = numbers_[index].evaluate(lookup);
  } catch (const NotYetKnown&) {
    return "=" + numbers_[index].text;
  } catch (const LocatedError&) {
    throw;
  } catch (const InputError& error) {
    refuse(error.what());
  }
  if (key_.type == Key::Type::flag) return number != 0 ? "true" : "false";

  // So that 0.3 is the same grid point, whether it was typed or came from linspace.
  if (number != std::round(number) && std::isnormal(number)) {
    number = std::stod(fmt::format("{:.14g}", number));
  }
  const bool whole = key_.type == Key::Type::integer;
  if (whole && numbers_[index].rounds) number = std::round(number);
  if (!key_.bounds.contain(number) || (whole && number != std::round(number))) {
    refuse(fmt::format("{} is not {}", number, key_.allowed()));
  }
  return whole ? Value(static_cast<Index>(number)) : Value(number + 0.0);
}

void Axis::refuse(const std::string& reason) const {
  constexpr std::size_t longest = 80;
  const std::string shown =
      entry_.text.size() > longest ? entry_.text.substr(0, longest) + "..." : entry_.text;
  throw LocatedError("{}: {} = {}: {}", entry_.origin, name_, shown, reason);
}

}  // namespace phaseline
