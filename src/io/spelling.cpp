#include "io/spelling.hpp"

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <numeric>

namespace phaseline {
namespace {

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

std::string_view last_part(std::string_view name) { return name.substr(name.rfind('.') + 1); }

}  // namespace

std::string nearest_name(const std::string& typed, const std::vector<std::string>& candidates) {
  return *std::ranges::min_element(candidates, {}, [&](const std::string& candidate) {
    // The key itself weighs most, since it is often right but in the wrong section.
    const std::string name = boost::to_lower_copy(candidate);
    return 8 * edit_distance(last_part(typed), last_part(name)) + edit_distance(typed, name);
  });
}

}  // namespace phaseline
