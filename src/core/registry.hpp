#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "core/errors.hpp"
#include "core/key.hpp"
#include "core/settings.hpp"

namespace phaseline {

/// `make` checks the settings and must stay cheap: it runs for every grid point before the study
/// starts, so anything large is allocated on first use.
template <class Product>
struct Component {
  Declaration declaration;
  std::function<std::unique_ptr<Product>(const Settings&)> make;
};

/// The `make` of a class that is constructed from the settings.
template <class Concrete>
std::unique_ptr<Concrete> construct(const Settings& settings) {
  return std::make_unique<Concrete>(settings);
}

/// How many ranks will share a trial. The sweep adds this to a point's settings; it is not stored.
inline Index group_size(const Settings& settings) {
  return settings.has("ranks_per_trial") ? settings.integer("ranks_per_trial") : 1;
}

/// The components of one kind, without their factories. A section that offers no choice has no
/// selector, and one declaration.
struct Family {
  std::string section;
  /// The key that names the component, and its default.
  std::string selector;
  std::string fallback;
  std::vector<Declaration> declarations = {};
  /// What every one of its components takes.
  std::vector<Key> shared_keys = {};
};

template <class Product>
class Registry {
 public:
  Registry(Family family, std::vector<Component<Product>> components)
      : family_(std::move(family)), components_(std::move(components)) {
    for (const auto& component : components_) family_.declarations.push_back(component.declaration);
  }

  const Family& family() const { return family_; }

  std::unique_ptr<Product> make(const Settings& settings) const {
    const std::string& name = settings.text(family_.selector);
    for (const auto& component : components_) {
      if (component.declaration.name == name) return component.make(settings);
    }
    throw SettingError(family_.selector, "this build has no {} named {}", family_.section, name);
  }

 private:
  Family family_;
  std::vector<Component<Product>> components_;
};

}  // namespace phaseline
