#pragma once

#include <string>
#include <vector>

#include "core/registry.hpp"

namespace phaseline {

/// The keys at the top of an input, which govern the run.
const Declaration& run_declaration();

/// A key under its full name.
struct Slot {
  std::string name;
  Key key;
  /// Its name for one component alone, such as "solver.fista.step"; else the same as `name`.
  std::string specific_name;
};

/// The key that names a family's component.
Slot selector_slot(const Family& family);
/// The keys of the run and of the problem's sizes.
std::vector<Slot> common_slots();
std::vector<Slot> component_slots(const Family& family, const Declaration& component);
/// The key of a point, as the component that the point has chosen declares it; null for others.
const Slot* slot_of(const Settings& point, const std::string& key);
/// Whether a key has the value that its default gives at this point.
bool has_default_value(const Settings& point, const std::string& key);
/// The point with a value for its open key, and for the keys that follow that one.
Settings with_open_key(const Settings& point, const std::string& key, const Value& value);

/// The settings that identify the point: all but where its files lie, and how far a search goes.
Settings identifying(Settings point);

/// Runs `Declaration::resolve_input` of each component of `families` that `point` has chosen.
void resolve_input(const std::vector<Family>& families, Settings& point);

/// Those of every component.
const std::vector<Slot>& all_slots();

}  // namespace phaseline
