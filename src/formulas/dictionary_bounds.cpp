#include "formulas/dictionary_bounds.hpp"

#include <algorithm>
#include <cmath>

namespace phaseline {

double DictionaryBounds::dependent() const { return std::sqrt(taps) * independent_published(); }

double DictionaryBounds::independent() const {
  return 4 * radius * sigma * (std::sqrt(taps) + std::sqrt(2 * std::log(positions))) / N;
}

double DictionaryBounds::independent_published() const {
  return 4 * radius * sigma * std::sqrt(2 * std::log(2 * N)) / N;
}

double DictionaryBounds::minimax() const {
  const double bound = radius / (8 * N) * std::min(radius, sigma * std::sqrt(std::log(positions)));
  return bound <= sigma * sigma ? bound : std::nan("");
}

}  // namespace phaseline
