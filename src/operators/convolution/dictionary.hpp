#pragma once

#include <span>

#include "core/random.hpp"
#include "operators/convolution/atom_layout.hpp"

// Where atoms come from. Every rank holds them all.
namespace phaseline {

/// Scales each atom that is not zero to unit length, and returns the lengths that they had.
std::vector<double> normalise_atoms(std::span<double> atoms, Index taps);

/// Uniform on the unit sphere.
std::vector<double> random_atoms(const AtomLayout& layout, const Stream& random);

/// The keys `atoms`, `length` and `height` that the file SECTION.dictionary fixes.
Settings dictionary_facts(const Settings& files, const std::string& section);
/// Its atoms, scaled to unit length.
std::vector<double> read_dictionary(const Settings& settings, const std::string& section);

}  // namespace phaseline
