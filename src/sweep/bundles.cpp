#include "sweep/bundles.hpp"

#include "experiments/album.hpp"
#include "sweep/study.hpp"

namespace phaseline {
namespace {

/// A worker reports only after a whole bundle's trial, and in one message, whose count is an int.
double most_members(const Settings& settings) {
  const double kept = settings.real_or(settings.text("experiment") + ".images", 0);
  return kept > 0 ? std::clamp(Album::most_entries / (kept * settings.real("problem.N")), 1.0, 32.0)
                  : 32;
}

}  // namespace

Bundles::Bundles(const Ledger& ledger, const std::vector<Stretch>& outstanding, int workers)
    : members_(ledger.size()) {
  std::vector<std::string> work(ledger.size());
  std::vector<Index> counts(ledger.size());
  for (const auto& [point, trials, position] : outstanding) {
    work[point] += fmt::format("{}+{} ", trials.first, trials.count);
    counts[point] += trials.count;
  }
  std::map<std::string, Index> leaders;
  for (Index point = 0; point < ledger.size(); ++point) {
    const Settings& settings = ledger[point].settings;
    if (!settings.has("solver.name") || ledger[point].proposer || counts[point] < workers) {
      members_[point] = {point};
      continue;
    }
    const auto open =
        leaders.try_emplace(work[point] + instance_keys(settings).serialize(), point).first;
    std::vector<Index>& members = members_[open->second];
    members.push_back(point);
    if (static_cast<double>(members.size() + 1) > most_members(settings)) leaders.erase(open);
  }
}

std::vector<double> Bundles::costs(const std::vector<double>& point_costs) const {
  std::vector<double> sums(point_costs.size());
  for (std::size_t leader = 0; leader < sums.size(); ++leader) {
    for (const Index member : members_[leader]) sums[leader] += point_costs[member];
  }
  return sums;
}

}  // namespace phaseline
