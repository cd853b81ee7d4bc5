#pragma once

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "core/registry.hpp"
#include "core/version.hpp"

namespace phaseline {

template <class Product>
struct Additions {
  static inline std::vector<Component<Product>> components;
  /// The registry has been built.
  static inline bool closed = false;
};

/// Adds a Solver, Ensemble, Signal, Link or Noise of your own. Call it in `main`, before
/// `run_program`.
template <class Product>
void add_component(Component<Product> component) {
  if (Additions<Product>::closed) {
    // Nothing catches an exception in `main`.
    std::fprintf(stderr, "phaseline: %s is added after its registry was first used\n",
                 component.declaration.name.c_str());
    std::exit(1);
  }
  Additions<Product>::components.push_back(std::move(component));
}

/// For a registry: its built-in components, followed by the added ones.
template <class Product>
std::vector<Component<Product>> with_added(std::vector<Component<Product>> all) {
  Additions<Product>::closed = true;
  // An extended program's version is RELEASE+HASH+NAME.HASH.
  const bool version_tells = std::ranges::count(std::string_view(code_version()), '+') > 1;
  for (const Component<Product>& added : Additions<Product>::components) {
    const std::string& name = added.declaration.name;
    if (!version_tells)
      throw Error("build with phaseline_add_program, so that results name the code of {}", name);
    if (std::ranges::any_of(all, [&](auto& other) { return other.declaration.name == name; }))
      throw Error("the added component {} needs a name that is not taken", name);
    all.push_back(added);
  }
  return all;
}

}  // namespace phaseline
