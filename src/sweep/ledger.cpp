#include "sweep/ledger.hpp"

#include <numeric>

#include "sweep/study.hpp"

namespace phaseline {
namespace {

template <class Predicate>
void add_stretches(const Stretch& among, Predicate wanted, std::vector<Stretch>& stretches) {
  for (Index trial = among.trials.first; trial < among.trials.end(); ++trial) {
    if (!wanted(trial)) continue;
    const bool continues = trial > among.trials.first && wanted(trial - 1);
    if (!continues) stretches.push_back({among.point, {trial, 0}, among.position});
    ++stretches.back().trials.count;
  }
}

/// Component names, then the other keys, then the sizes, so that each curve's points are adjacent.
std::vector<const Value*> sort_key(const Settings& settings) {
  std::vector<const Value*> key;
  for (const bool names : {true, false}) {
    for (const auto& [name, value] : settings.values()) {
      if (name.ends_with(".name") == names && !name.starts_with("problem.") && name != "solver.k")
        key.push_back(&value);
    }
  }
  for (const char* size : {"problem.N", "problem.m", "problem.k", "solver.k"}) {
    if (settings.has(size)) key.push_back(&settings.at(size));
  }
  return key;
}

}  // namespace

Index Ledger::find_or_add(const Settings& settings) {
  const auto [entry, added] = by_identity_.emplace(identity(settings).serialize(), size());
  if (!added) return entry->second;
  std::unique_ptr<Experiment> experiment = experiments().make(settings);
  std::vector<std::size_t> columns;
  for (const Quantity& quantity : experiment->quantities()) {
    columns.push_back(std::ranges::find(quantities_, quantity) - quantities_.begin());
    if (columns.back() == quantities_.size()) quantities_.push_back(quantity);
  }
  points_.push_back({settings, 0, Trials(columns.size()), columns,
                     experiment->is_adaptive() ? std::move(experiment) : nullptr});
  return entry->second;
}

void Ledger::Point::adopt(const Settings& wanted) {
  settings = wanted;
  if (proposer) proposer = experiments().make(settings);
}

Index Ledger::Point::wanted() const {
  if (!proposer) return planned;
  const std::vector<Proposal> round = proposer->propose(trials);
  return std::min(planned, round.empty() ? trials.unbroken() : round.back().trials.end());
}

std::vector<Index> Ledger::in_order() const {
  std::vector<std::vector<const Value*>> keys;
  keys.reserve(points_.size());
  for (const Point& point : points_) keys.push_back(sort_key(point.settings));
  std::vector<Index> order(points_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, [&](Index a, Index b) {
    return std::ranges::lexicographical_compare(keys[a], keys[b],
                                                [](auto* x, auto* y) { return *x < *y; });
  });
  return order;
}

std::vector<Stretch> Ledger::outstanding() const {
  std::vector<Stretch> stretches;
  for (Index point = 0; point < size(); ++point) {
    const Trials& trials = points_[point].trials;
    const Index planned = points_[point].planned;
    if (!points_[point].proposer) {
      const auto is_open = [&](Index trial) {
        return trials.is_pending(trial) || trials.status()[trial] == Status::crashed;
      };
      add_stretches({point, points_[point].own()}, is_open, stretches);
      continue;
    }
    for (Index trial = 0; trial < std::min(planned, trials.size()); ++trial) {
      if (trials.status()[trial] != Status::crashed) continue;
      stretches.push_back({point, {trial, 1}, trials.values(0)[trial]});
    }
    std::ranges::copy(next_round(point), std::back_inserter(stretches));
  }
  return stretches;
}

std::vector<Stretch> Ledger::next_round(Index place) const {
  const Point& point = points_[place];
  std::vector<Stretch> stretches;
  if (point.trials.unbroken() >= point.own().count) return stretches;
  for (const auto& [trials, position] : point.proposer->propose(point.trials)) {
    add_stretches(
        {place, trials, position},
        [&](Index trial) { return trial < point.planned && point.trials.is_pending(trial); },
        stretches);
  }
  return stretches;
}

std::vector<Stretch> Ledger::finished() const {
  std::vector<Stretch> stretches;
  for (const Index point : in_order()) {
    const Trials& trials = points_[point].trials;
    const auto has_run = [&](Index trial) { return trials.status()[trial] != Status::pending; };
    add_stretches({point, {0, trials.size()}}, has_run, stretches);
  }
  return stretches;
}

Index Ledger::count(Status status) const {
  Index total = 0;
  for (const Point& point : points_) total += point.trials.count(status);
  return total;
}

bool Ledger::is_adaptive() const {
  return std::ranges::any_of(points_, [](const Point& point) { return point.proposer != nullptr; });
}

Index trial_count(const std::vector<Stretch>& stretches) {
  Index total = 0;
  for (const Stretch& stretch : stretches) total += stretch.trials.count;
  return total;
}

}  // namespace phaseline
