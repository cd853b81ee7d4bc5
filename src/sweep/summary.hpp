#pragma once

#include "sweep/ledger.hpp"

namespace phaseline {

/// The tables of a result, other than /trials.
struct Summary {
  Table points;
  std::map<std::string, Table> theory;
  /// The columns of `points` that a person wants to see first.
  std::vector<std::string> headline;
};

Summary summarize(const Ledger& ledger);

}  // namespace phaseline
