#include "core/key.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

namespace phaseline {
namespace {

std::string range_text(const Bounds& bounds) {
  const auto brief = [](double limit) {
    const std::string rounded = fmt::format("{:g}", limit);
    return std::strtod(rounded.c_str(), nullptr) == limit ? rounded : fmt::format("{}", limit);
  };
  if (std::isinf(bounds.high)) {
    if (std::isinf(bounds.low)) return "";
    return fmt::format(" {} {}", bounds.excludes_low ? ">" : ">=", brief(bounds.low));
  }
  return fmt::format(" in {}{}, {}{}", bounds.excludes_low ? '(' : '[', brief(bounds.low),
                     brief(bounds.high), bounds.excludes_high ? ')' : ']');
}

}  // namespace

bool Bounds::contain(double value) const {
  return std::isfinite(value) && (excludes_low ? value > low : value >= low) &&
         (excludes_high ? value < high : value <= high);
}

Key Key::integer(std::string name, std::string fallback, Bounds bounds, std::string help) {
  return {std::move(name), Type::integer, std::move(fallback), std::move(help), bounds};
}

Key Key::real(std::string name, std::string fallback, Bounds bounds, std::string help) {
  return {std::move(name), Type::real, std::move(fallback), std::move(help), bounds};
}

Key Key::flag(std::string name, std::string fallback, std::string help) {
  return {std::move(name), Type::flag, std::move(fallback), std::move(help), {}, {"true", "false"}};
}

Key Key::choice(std::string name, std::string fallback, std::vector<std::string> choices,
                std::string help) {
  return {std::move(name), Type::choice, std::move(fallback),
          std::move(help), {},           std::move(choices)};
}

Key Key::of(Type type, std::string name, std::string help) {
  // A file is known by its contents, so that it can move.
  return {std::move(name), type, "", std::move(help), {}, {}, type != Type::file};
}

Key Key::not_identifying() const {
  Key key = *this;
  key.identifies = false;
  return key;
}

std::string Key::allowed() const {
  if (type == Type::integer) return "a whole number" + range_text(bounds);
  if (type == Type::real) return "a number" + range_text(bounds);
  if (type == Type::shape) return "up to three sides, as in 64x32";
  if (type == Type::layers) return "widths, as in 128x128x64";
  if (type == Type::text) return "any text";
  if (type == Type::path) return "a path";
  if (type == Type::file) return "a file, relative to the input";
  if (type == Type::command) return "a command line";
  if (type == Type::open_key) return "the name of a numeric key";
  return fmt::format("one of {}", fmt::join(choices, ", "));
}

}  // namespace phaseline
