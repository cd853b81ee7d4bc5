#include "io/grid.hpp"

#include <boost/algorithm/string/case_conv.hpp>
#include <numeric>

#include "core/errors.hpp"

namespace phaseline {

std::array<std::string, 3> full_names(const std::string& asking, const std::string& name) {
  return {asking.substr(0, asking.find('.') + 1) + name, "problem." + name, name};
}

double formula_value(const std::string& name, const Value& value) {
  const auto* text = std::get_if<std::string>(&value);
  if (text == nullptr) return to_number(value);
  if (is_deferred(value)) throw NotYetKnown();
  if (*text == "true" || *text == "false") return *text == "true" ? 1 : 0;
  const std::vector<Index> sides = to_sides(*text);
  if (sides.empty()) throw InputError("{} is not a number", name);
  return std::accumulate(sides.begin(), sides.end(), 1.0, std::multiplies());
}

/// Evaluates one point, each key after those that it refers to.
class Grid::Resolver {
 public:
  Resolver(const Grid& grid, const std::vector<std::size_t>& indices)
      : grid_(grid), indices_(indices), states_(indices.size(), State::untouched) {}

  Settings all() {
    for (std::size_t axis = 0; axis < indices_.size(); ++axis) resolve(axis);
    return std::move(settings_);
  }

 private:
  enum class State : std::uint8_t { untouched, started, done };
  struct NoValue {};

  void resolve(std::size_t index) {
    const Axis& axis = grid_.axes_[index];
    if (states_[index] == State::done) return;
    if (states_[index] == State::started) axis.refuse("it depends on itself");
    states_[index] = State::started;
    try {
      settings_.set(axis.name(), axis.value(indices_[index], [&](const std::string& name) {
        return number(axis, name);
      }));
    } catch (const NoValue&) {
      settings_.erase(axis.name());
    }
    states_[index] = State::done;
  }

  double number(const Axis& asking, const std::string& name) {
    for (const std::string& full : full_names(asking.name(), name)) {
      if (full == grid_.lower_open_key_) throw NotYetKnown();
      const auto found = grid_.by_lower_name_.find(full);
      // In "solver.k = 2*k", k is the problem's.
      if (found == grid_.by_lower_name_.end() ||
          (&grid_.axes_[found->second] == &asking && !full.starts_with("problem."))) {
        continue;
      }
      resolve(found->second);
      const std::string& key = grid_.axes_[found->second].name();
      if (settings_.has(key)) return formula_value(name, settings_.at(key));
    }
    if (asking.is_default()) throw NoValue();
    throw InputError("'{}' is neither a number nor another key that has a value", name);
  }

  const Grid& grid_;
  const std::vector<std::size_t>& indices_;
  std::vector<State> states_;
  Settings settings_;
};

Grid::Grid(std::vector<Axis> axes, std::string origin, const std::string& open_key)
    : axes_(std::move(axes)),
      origin_(std::move(origin)),
      lower_open_key_(boost::to_lower_copy(open_key)) {
  for (std::size_t i = 0; i < axes_.size(); ++i) {
    by_lower_name_[boost::to_lower_copy(axes_[i].name())] = i;
  }
}

double Grid::size() const {
  double points = 1;
  for (const Axis& axis : axes_) points *= static_cast<double>(axis.size());
  return points;
}

void Grid::refuse_lists(const std::string& reason) const {
  for (const Axis& axis : axes_) {
    if (axis.size() > 1) axis.refuse(reason);
  }
}

void Grid::for_each(const std::function<void(Settings)>& visit) const {
  if (size() > most_grid_points) {
    throw InputError("{}: the grid has {:.0f} points; the limit is {}", origin_, size(),
                     most_grid_points);
  }
  std::vector<std::size_t> indices(axes_.size());
  for (std::size_t point = 0; point < static_cast<std::size_t>(size()); ++point) {
    std::size_t rest = point;
    for (std::size_t i = axes_.size(); i-- > 0; rest /= axes_[i].size()) {
      indices[i] = rest % axes_[i].size();
    }
    try {
      visit(Resolver(*this, indices).all());
    } catch (const SettingError& error) {
      const auto blamed = std::ranges::find(axes_, error.key(), &Axis::name);
      if (blamed != axes_.end()) blamed->refuse(error.what());
      throw InputError("{}: {}: {}", origin_, error.key(), error.what());
    }
  }
}

}  // namespace phaseline
