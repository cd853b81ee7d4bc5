#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/index.hpp"

namespace phaseline {

/// A solver that knows the shapes of its solutions' parts beforehand, so that `phaseline solve`
/// can write them. They are real, and each rank holds whole rows of the first side.
class KnowsParts {
 public:
  virtual ~KnowsParts() = default;
  virtual std::map<std::string, std::vector<Index>> part_shapes() const = 0;
};

}  // namespace phaseline
