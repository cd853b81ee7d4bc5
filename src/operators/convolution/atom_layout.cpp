#include "operators/convolution/atom_layout.hpp"

#include "core/errors.hpp"
#include "formulas/levels.hpp"

namespace phaseline {

AtomLayout AtomLayout::of(const Settings& settings, const std::string& section) {
  const std::vector<Index> sides = sides_of(settings);
  const std::string& name = settings.text(section + ".name");
  if (sides.size() > 2)
    throw SettingError("problem.shape", "{} takes signals and images, but no volumes", name);
  const bool is_image = sides.size() == 2;
  const Index width = settings.integer(section + ".length");
  const auto given = [&](const char* key, Index absent) {
    return settings.has(section + key) ? settings.integer(section + key) : absent;
  };
  const AtomLayout layout{.rows = is_image ? sides.front() : 1,
                          .columns = sides.back(),
                          .height = given(".height", is_image ? width : 1),
                          .width = width,
                          .atoms = given(".atoms", 1)};
  if (layout.width > layout.columns || layout.height > layout.rows) {
    throw SettingError(section + ".length", "atoms of {}x{} do not fit in a signal of {}x{}",
                       layout.height, layout.width, layout.rows, layout.columns);
  }
  constexpr Index most = 2147483647;  // PETSc's 32-bit indices
  if (layout.size() > most / layout.atoms) {
    throw SettingError("problem.N", "N times {}.atoms can be at most {}, but is {} times {}",
                       section, most, layout.size(), layout.atoms);
  }
  return layout;
}

std::vector<Index> AtomLayout::shape() const {
  if (rows == 1) return {atoms, width};
  return {atoms, height, width};
}

}  // namespace phaseline
