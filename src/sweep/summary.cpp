#include "sweep/summary.hpp"

#include <cmath>
#include <set>

#include "experiments/schema.hpp"
#include "io/axis.hpp"

namespace phaseline {
namespace {

/// Whether some point leaves unset a key with no default that it could set, such as a budget.
bool is_optional_and_unset(const Ledger& ledger, const std::string& key) {
  if (key.starts_with("problem.")) return false;
  for (Index point = 0; point < ledger.size(); ++point) {
    const Settings& settings = ledger[point].settings;
    const Slot* slot = settings.has(key) ? nullptr : slot_of(settings, key);
    if (slot != nullptr && slot->key.is_numeric() && slot->key.fallback.empty()) return true;
  }
  return false;
}

/// Keys that have more than one value, apart from those that always have a column and those that
/// only follow their defaults.
std::set<std::string> swept_keys(const Ledger& ledger) {
  std::map<std::string, const Value*> first;
  std::set<std::string> swept;
  for (Index point = 0; point < ledger.size(); ++point) {
    for (const auto& [key, value] : ledger[point].settings.values()) {
      if (*first.try_emplace(key, &value).first->second != value) swept.insert(key);
    }
  }
  for (const auto& [key, value] : first) {
    if (!swept.contains(key) && is_optional_and_unset(ledger, key)) swept.insert(key);
  }
  for (const char* key : {"problem.N", "problem.m", "problem.k", "solver.name"}) swept.erase(key);
  std::erase_if(swept, [&](const std::string& key) {
    for (Index point = 0; point < ledger.size(); ++point) {
      const Settings& settings = ledger[point].settings;
      // What a file implies has no slot.
      if (settings.has(key) && slot_of(settings, key) != nullptr &&
          !has_default_value(settings, key)) {
        return false;
      }
    }
    return true;
  });
  return swept;
}

Row coordinates(const Settings& settings, const std::set<std::string>& swept) {
  const auto size = [&](const char* key) {
    return is_known(settings, key) ? settings.at(key) : Value(std::nan(""));
  };
  const Value N = size("problem.N");
  const Value m = size("problem.m");
  const Value k = size("problem.k");
  Row row{{"N", N},
          {"m", m},
          {"k", k},
          {"delta", to_number(m) / to_number(N)},
          {"rho", to_number(k) / to_number(m)}};
  if (settings.has("solver.name")) row.emplace_back("solver.name", settings.at("solver.name"));
  for (const std::string& key : swept) {
    if (settings.has(key)) row.emplace_back(key, settings.at(key));
  }
  return row;
}

/// `measured` is what the experiments want to show.
std::vector<std::string> headline(const Ledger& ledger, const std::set<std::string>& swept,
                                  const std::vector<std::string>& measured, const Table& points) {
  std::vector<std::string> names;
  std::ranges::copy_if(swept, std::back_inserter(names), [&](const std::string& key) {
    return !key.starts_with("problem.") && !key.ends_with(".path") && !key.ends_with(".command");
  });
  if (const Table::Column* solvers = points.find("solver.name");
      solvers != nullptr && std::ranges::count(solvers->texts, solvers->texts[0]) < points.rows()) {
    names.emplace_back("solver.name");
  }
  names.insert(names.end(), {"N", "m", "k", "trials"});
  names.insert(names.end(), measured.begin(), measured.end());
  std::erase_if(names, [&](const std::string& name) {
    const Table::Column* column = points.find(name);
    return column == nullptr ||
           (column->texts.empty() && name != "midpoint" &&
            std::ranges::all_of(column->numbers, [](double x) { return std::isnan(x); }));
  });
  for (std::size_t code = 1; code < status_names.size(); ++code) {
    if (ledger.count(static_cast<Status>(code)) > 0) names.emplace_back(status_names[code]);
  }
  return names;
}

}  // namespace

Summary summarize(const Ledger& ledger) {
  const std::set<std::string> swept = swept_keys(ledger);
  Summary summary;
  std::vector<std::string> measured;
  for (const Index place : ledger.in_order()) {
    const Ledger::Point& point = ledger[place];
    const std::unique_ptr<Experiment> experiment = experiments().make(point.settings);
    Row row = coordinates(point.settings, swept);
    // Trials that are kept beyond the plan join it only up to a gap, which no run is to fill.
    append(row, {{"trials", point.trials.finished()},
                 {"trials_planned", std::max(point.wanted(), point.trials.unbroken())}});
    if (point.share)
      append(row, {{"share_first", point.share->first}, {"share_count", point.share->count}});
    for (std::size_t code = 1; code < status_names.size(); ++code) {
      row.emplace_back(status_names[code], point.trials.count(static_cast<Status>(code)));
    }
    append(row, experiment->summarize(point.trials));

    for (const std::string& name : experiment->headline()) {
      if (std::ranges::count(measured, name) == 0) measured.push_back(name);
    }
    if (!point.theory) point.theory = experiment->theory();
    append(row, point.theory->columns);
    for (const auto& [name, curve] : point.theory->curves) summary.theory.try_emplace(name, *curve);
    for (const auto& [name, samples] : point.theory->samples) {
      for (const Row& sample : samples) {
        Row labelled{{"point", summary.points.rows()}};
        append(labelled, sample);
        summary.theory[name].add(labelled);
      }
    }
    row.emplace_back("settings", point.settings.serialize());
    summary.points.add(row);
  }
  summary.headline = headline(ledger, swept, measured, summary.points);
  return summary;
}

}  // namespace phaseline
