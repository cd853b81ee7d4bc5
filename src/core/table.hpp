#pragma once

#include <string>
#include <utility>
#include <vector>

#include "core/settings.hpp"

namespace phaseline {

using Row = std::vector<std::pair<std::string, Value>>;

/// Named columns of equal length, built row by row. A cell that a row lacks is NaN or empty text.
class Table {
 public:
  struct Column {
    enum class Type : std::uint8_t { integer, real, text };
    std::string name;
    Type type;
    std::vector<double> numbers = {};
    std::vector<std::string> texts = {};

    Value at(Index row) const;
  };

  void add(const Row& row);
  Index rows() const { return rows_; }
  const std::vector<Column>& columns() const { return columns_; }
  const Column* find(std::string_view name) const;

  /// With every digit.
  std::string to_csv() const;
  /// Aligned and rounded, for a terminal. The middle of a long table is left out.
  std::string to_text(const std::vector<std::string>& names, Index most_rows) const;

 private:
  std::vector<Column> columns_;
  Index rows_ = 0;
};

}  // namespace phaseline
