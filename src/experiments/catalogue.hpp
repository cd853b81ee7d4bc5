#pragma once

#include <vector>

#include "core/registry.hpp"

namespace phaseline {

/// Every kind of component that an input can name, and the sections that offer no choice.
const std::vector<Family>& component_families();
const Family& family_of(const std::string& section);

/// The sections of an experiment that solves, and of one that trains.
std::vector<std::string> recovery_sections();
std::vector<std::string> training_sections();

/// Those of `phaseline solve`, where the signal is unknown, and the data stand in for it.
std::vector<Family> solving_families(const std::string& complex_default = "data.complex");

}  // namespace phaseline
