#include "sweep/grid_builder.hpp"

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/predicate.hpp>

#include "experiments/catalogue.hpp"
#include "io/named_files.hpp"
#include "io/spelling.hpp"

namespace phaseline {
namespace {

/// One grid in the making.
struct Draft {
  std::vector<const Family*> waiting;
  std::vector<Axis> axes = {};
  /// The numeric keys of the chosen components, with or without a value.
  std::vector<std::string> numeric_keys = {};

  auto find(const std::string& name) { return std::ranges::find(axes, name, &Axis::name); }
};

void add_size_from_alias(const SizeAlias& pair, const std::string& origin, Draft& draft) {
  const std::vector<Slot> slots = common_slots();
  draft.axes.emplace_back(pair.size, std::ranges::find(slots, pair.size, &Slot::name)->key,
                          Entry{pair.size, pair.formula, origin});
}

/// Takes away the value of the key that an experiment varies by itself, and returns its name.
std::string open_up(Draft& draft) {
  const auto chooser = std::ranges::find(draft.axes, Key::Type::open_key,
                                         [](const Axis& axis) { return axis.key().type; });
  if (chooser == draft.axes.end()) return "";
  const std::string typed = chooser->entry().text;
  const auto known = std::ranges::find_if(draft.numeric_keys, [&](const std::string& name) {
    return boost::iequals(name, typed) || boost::iequals(name, "problem." + typed);
  });
  if (known == draft.numeric_keys.end()) {
    chooser->refuse(
        fmt::format("not every point of this study has such a numeric key; did you mean {}?",
                    nearest_name(boost::to_lower_copy(typed), draft.numeric_keys)));
  }
  std::string key = *known;
  const std::string origin = chooser->entry().origin;
  *chooser =
      Axis::fixed(chooser->name(), key.starts_with("problem.") ? key.substr(8) : key, origin);
  const auto clear = [&](const std::string& name) {
    const auto given = draft.find(name);
    if (given == draft.axes.end()) return;
    if (!given->is_default()) {
      given->refuse(fmt::format("a transition along {0} finds {0} itself; remove this", typed));
    }
    draft.axes.erase(given);
  };
  clear(key);
  for (const SizeAlias& pair : size_aliases) {
    if (key != pair.alias) continue;
    clear(pair.size);
    add_size_from_alias(pair, origin, draft);
  }
  return key;
}

class GridBuilder {
 public:
  GridBuilder(InputLayers& layers, std::string file) : layers_(layers), file_(std::move(file)) {}

  std::vector<Grid> all(const std::vector<Family>& families) {
    const bool runs_trials = families.front().section == "experiment";
    std::vector<Slot> common = common_slots();
    std::erase_if(common, [&](const Slot& slot) {
      return !runs_trials && (slot.name == "trials" || slot.name == "ranks_per_trial");
    });
    for (const std::string& name : layers_.cases()) {
      case_ = name;
      Draft draft;
      for (const Family& family : families) draft.waiting.push_back(&family);
      add(common, draft);
      for (const SizeAlias& pair : size_aliases) {
        if (const auto alias = draft.find(pair.alias); alias != draft.axes.end()) {
          add_size_from_alias(pair, std::string(alias->entry().origin), draft);
        }
      }
      choose_components(std::move(draft));
    }
    return std::move(grids_);
  }

 private:
  void add(const std::vector<Slot>& slots, Draft& draft) {
    for (const Slot& slot : slots) {
      const bool in_section = slot.name.find('.') != std::string::npos;
      if (in_section && slot.key.is_numeric()) draft.numeric_keys.push_back(slot.name);
      const Entry* entry = layers_.find(case_, slot);
      if (entry == nullptr) continue;
      const Axis& axis = draft.axes.emplace_back(slot.name, slot.key, *entry);
      if (axis.size() > 1 && !(in_section && slot.key.identifies)) {
        axis.refuse("this key takes one value, not a list");
      }
    }
  }

  void choose_components(Draft draft) {
    if (draft.waiting.empty()) return finish(std::move(draft));
    const Family& family = *draft.waiting.front();
    draft.waiting.erase(draft.waiting.begin());
    if (family.selector.empty()) return go_on_with(family, family.declarations.front(), draft);
    const Slot selector = selector_slot(family);
    add({selector}, draft);
    if (draft.find(selector.name) == draft.axes.end()) {
      throw InputError("{}: {} needs a value, {}", file_, selector.name, selector.key.allowed());
    }
    const Axis names = draft.axes.back();
    for (std::size_t i = 0; i < names.size(); ++i) {
      const Value name = names.value(i, {});
      draft.axes.back() = Axis::fixed(selector.name, name, names.entry().origin);
      go_on_with(family, *std::ranges::find(family.declarations, to_text(name), &Declaration::name),
                 draft);
    }
  }

  void go_on_with(const Family& family, const Declaration& component, Draft draft) {
    const std::size_t earlier = draft.axes.size();
    add(component_slots(family, component), draft);
    add_facts(component, {draft.axes.begin() + static_cast<Index>(earlier), draft.axes.end()},
              draft);
    for (const std::string& section : component.sections) {
      draft.waiting.push_back(&family_of(section));
    }
    choose_components(std::move(draft));
  }

  /// What follows from the files that a component names.
  void add_facts(const Declaration& component, const std::vector<Axis>& own, Draft& draft) {
    for (const Axis& axis : own) {
      if (axis.key().type != Key::Type::file && axis.key().type != Key::Type::command) continue;
      const std::string source = fmt::format("{} = {}", axis.name(), axis.entry().text);
      const Settings shapes = get_known_shapes(draft);
      const auto [known, added] =
          facts_.try_emplace(component.name + source + axis.entry().origin + shapes.serialize());
      if (added) known->second = read_facts(component, axis, shapes);
      for (const auto& [name, value] : known->second.values()) {
        const auto given = draft.find(name);
        if (given == draft.axes.end()) {
          draft.axes.push_back(Axis::fixed(name, value, axis.entry().origin));
        } else if (given->is_default()) {
          *given = Axis::fixed(name, value, axis.entry().origin);
        } else {
          given->require(value, axis.entry().text);
        }
      }
    }
  }

  /// The shapes that have one value so far. A mask is broadcast to them.
  static Settings get_known_shapes(Draft& draft) {
    Settings shapes;
    for (const char* name : {"problem.shape", "data.shape"}) {
      const auto axis = draft.find(name);
      if (axis != draft.axes.end() && axis->size() == 1) shapes.set(name, axis->value(0, {}));
    }
    return shapes;
  }

  static Settings read_facts(const Declaration& component, const Axis& axis, Settings known) {
    try {
      Settings facts;
      facts.set(axis.name(), axis.value(0, {}));
      if (axis.key().type == Key::Type::command) {
        facts.set(folder_key(axis.name()), canonical(absolute(axis.entry().folder / ".")).string());
      }
      facts.set(checksum_key(axis.name()), checksum(facts, axis.name()));
      for (const auto& [name, value] : facts.values()) known.set(name, value);
      const Settings found = component.facts ? component.facts(known) : Settings();
      for (const auto& [name, value] : found.values()) facts.set(name, value);
      facts.erase(axis.name());
      return facts;
    } catch (const std::runtime_error& error) {
      axis.refuse(error.what());
    }
  }

  void finish(Draft draft) {
    const std::string open_key = open_up(draft);
    points_ += grids_.emplace_back(std::move(draft.axes), file_, open_key).size();
    if (points_ > most_grid_points) {
      throw InputError("{}: the grid has at least {:.0f} points; the limit is {}", file_, points_,
                       most_grid_points);
    }
  }

  InputLayers& layers_;
  std::string file_;
  std::string case_;
  std::map<std::string, Settings> facts_;
  std::vector<Grid> grids_;
  double points_ = 0;
};

}  // namespace

std::vector<Grid> build_grids(InputLayers& layers, const std::string& file,
                              const std::vector<Family>& families) {
  return GridBuilder(layers, file).all(families);
}

}  // namespace phaseline
