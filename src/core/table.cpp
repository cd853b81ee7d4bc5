#include "core/table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <limits>

namespace phaseline {
namespace {

using Type = Table::Column::Type;

void pad(Table::Column& column, Index rows) {
  if (column.type == Type::text) {
    column.texts.resize(rows);
  } else if (std::ssize(column.numbers) < rows) {
    column.type = Type::real;
    column.numbers.resize(rows, std::numeric_limits<double>::quiet_NaN());
  }
}

void turn_into_text(Table::Column& column) {
  for (const double number : column.numbers) {
    column.texts.push_back(std::isnan(number) ? "" : to_text(number));
  }
  column.numbers.clear();
  column.type = Type::text;
}

std::string rounded(const Value& value) {
  const auto* real = std::get_if<double>(&value);
  if (real == nullptr) return to_text(value);
  if (std::isnan(*real)) return "-";
  return std::abs(*real) >= 1e4 && std::abs(*real) < 1e15 ? fmt::format("{:.0f}", *real)
                                                          : fmt::format("{:.5g}", *real);
}

}  // namespace

Value Table::Column::at(Index row) const {
  if (type == Type::text) return texts[row];
  if (type == Type::integer) return static_cast<Index>(numbers[row]);
  return numbers[row];
}

void Table::add(const Row& row) {
  for (const auto& [name, value] : row) {
    const auto* text = std::get_if<std::string>(&value);
    auto column = std::ranges::find(columns_, name, &Column::name);
    if (column == columns_.end()) {
      column = columns_.insert(column, {name, text != nullptr ? Type::text : Type::integer});
      pad(*column, rows_);
    }
    if (text != nullptr && column->type != Type::text) turn_into_text(*column);
    if (column->type == Type::text) {
      column->texts.push_back(phaseline::to_text(value));
    } else {
      if (std::holds_alternative<double>(value)) column->type = Type::real;
      column->numbers.push_back(to_number(value));
    }
  }
  ++rows_;
  for (Column& column : columns_) pad(column, rows_);
}

const Table::Column* Table::find(std::string_view name) const {
  const auto column = std::ranges::find(columns_, name, &Column::name);
  return column == columns_.end() ? nullptr : &*column;
}

std::string Table::to_csv() const {
  std::string csv;
  for (Index row = -1; row < rows_; ++row) {
    std::vector<std::string> cells;
    cells.reserve(columns_.size());
    for (const Column& column : columns_) {
      cells.push_back(row < 0 ? column.name : phaseline::to_text(column.at(row)));
    }
    csv += fmt::format("{}\n", fmt::join(cells, ","));
  }
  return csv;
}

std::string Table::to_text(const std::vector<std::string>& names, Index most_rows) const {
  const Index shown = std::min(rows_, most_rows);
  const Index hidden = rows_ - shown;
  std::vector<std::string> lines(shown + 1);
  for (const std::string& name : names) {
    const Column* column = find(name);
    if (column == nullptr) continue;
    std::vector<std::string> cells{name};
    std::size_t width = name.size();
    for (Index row = 0; row < shown; ++row) {
      cells.push_back(rounded(column->at(row < shown / 2 ? row : row + hidden)));
      width = std::max(width, cells.back().size());
    }
    for (Index line = 0; line <= shown; ++line) {
      lines[line] += fmt::format("{:>{}}", cells[line], width + 2);
    }
  }
  if (hidden > 0) lines.insert(lines.begin() + 1 + shown / 2, fmt::format("  ... {} more", hidden));
  return fmt::format("{}\n", fmt::join(lines, "\n"));
}

}  // namespace phaseline
