#pragma once

#include "core/key.hpp"
#include "core/table.hpp"

namespace phaseline {

/// A formula that `phaseline theory` can print: one row for each point of a grid over its keys.
struct NamedFormula {
  Declaration declaration;
  Row (*evaluate)(const Settings&);
};

const std::vector<NamedFormula>& named_formulas();

}  // namespace phaseline
