#include "core/settings.hpp"

#include <charconv>
#include <iomanip>
#include <sstream>

#include "core/errors.hpp"

namespace phaseline {
namespace {

template <class Number>
bool parse_whole(const std::string& word, Number& number) {
  const char* end = word.data() + word.size();
  const auto [stop, error] = std::from_chars(word.data(), end, number);
  return error == std::errc() && stop == end;
}

}  // namespace

std::string to_text(const Value& value) {
  return std::visit([](const auto& held) { return fmt::format("{}", held); }, value);
}

double to_number(const Value& value) {
  if (const auto* whole = std::get_if<Index>(&value)) return static_cast<double>(*whole);
  return std::get<double>(value);
}

std::vector<Index> to_sides(const std::string& shape) {
  std::vector<Index> sides;
  std::istringstream in(shape + 'x');
  for (std::string side; std::getline(in, side, 'x');) {
    if (!parse_whole(side, sides.emplace_back()) || sides.back() < 1) return {};
  }
  return sides;
}

const Value& Settings::at(std::string_view key) const {
  const auto found = values_.find(key);
  if (found == values_.end()) throw SettingError(std::string(key), "needs a value");
  return found->second;
}

Settings Settings::with(const std::string& key, Value value) const {
  Settings changed = *this;
  changed.set(key, std::move(value));
  return changed;
}

Settings Settings::within(const std::vector<std::string>& sections) const {
  Settings part = *this;
  std::erase_if(part.values_, [&](const auto& setting) {
    return std::ranges::count(sections, setting.first.substr(0, setting.first.find('.'))) == 0;
  });
  return part;
}

std::string Settings::serialize() const {
  std::ostringstream lines;
  for (const auto& [key, value] : values_) {
    const std::string text = to_text(value);
    lines << key << " = ";
    if (std::holds_alternative<std::string>(value)) {
      lines << std::quoted(text);
    } else {
      Index whole = 0;
      lines << text
            << (std::holds_alternative<double>(value) && parse_whole(text, whole) ? ".0" : "");
    }
    lines << '\n';
  }
  return lines.str();
}

Settings Settings::parse(const std::string& lines) {
  Settings settings;
  std::istringstream in(lines);
  std::string key;
  std::string word;
  while (in >> key >> word >> std::ws) {
    const bool is_text = in.peek() == '"';
    in >> std::quoted(word);
    if (is_text) {
      settings.set(key, word);
    } else if (Index whole = 0; parse_whole(word, whole)) {
      settings.set(key, whole);
    } else if (double real = 0; parse_whole(word, real)) {
      settings.set(key, real);
    } else {
      throw InputError("the stored value of {} is unreadable", key);
    }
  }
  return settings;
}

}  // namespace phaseline
