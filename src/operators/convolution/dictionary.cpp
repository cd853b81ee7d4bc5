#include "operators/convolution/dictionary.hpp"

#include "core/dense.hpp"
#include "core/errors.hpp"
#include "io/named_files.hpp"
#include "io/stored_array.hpp"

namespace phaseline {
namespace {

/// A solution holds `atoms`; in an array file they are small signals, and so `x`.
StoredArray open_dictionary(const std::string& path) {
  try {
    return {path, "atoms"};
  } catch (const InputError&) {
    return {path, "x"};
  }
}

}  // namespace

std::vector<double> normalise_atoms(std::span<double> atoms, Index taps) {
  std::vector<double> lengths;
  for (Index first = 0; first < std::ssize(atoms); first += taps) {
    auto atom = view(atoms.subspan(first, taps));
    // Not stableNorm, whose rounding depends on the address.
    if (lengths.emplace_back(atom.norm()) > 0) atom /= lengths.back();
  }
  return lengths;
}

std::vector<double> random_atoms(const AtomLayout& layout, const Stream& random) {
  std::vector<double> atoms(layout.atoms * layout.taps());
  random.normal(0, atoms);
  normalise_atoms(atoms, layout.taps());
  return atoms;
}

Settings dictionary_facts(const Settings& files, const std::string& section) {
  const StoredArray stored = open_dictionary(files.text(section + ".dictionary"));
  const std::vector<Index>& shape = stored.shape();
  if (stored.field() == Field::complex || shape.size() > 3)
    throw InputError("it must hold real atoms: one in each row, or a stack of images");
  stored.scan([](std::span<const double> atom) {
    if (!std::isnormal(view(atom).squaredNorm()))
      throw InputError("one of its atoms is zero, or too extreme to scale");
  });
  Settings facts;
  facts.set(section + ".atoms", stored.rows());
  facts.set(section + ".length", shape.back());
  facts.set(section + ".height", shape.size() == 3 ? shape[1] : 1);
  return facts;
}

std::vector<double> read_dictionary(const Settings& settings, const std::string& section) {
  const StoredArray stored = open_dictionary(check_unchanged(settings, section + ".dictionary"));
  std::vector<double> atoms = stored.read_all();
  normalise_atoms(atoms, stored.columns());
  return atoms;
}

}  // namespace phaseline
