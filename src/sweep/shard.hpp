#pragma once

#include <filesystem>

#include "sweep/ledger.hpp"
#include "sweep/study.hpp"

namespace phaseline {

/// One of several independent jobs that a study is split over.
struct Shard {
  /// From 1.
  Index number;
  Index count;

  /// From "I/N". Throws InputError.
  static Shard parse(const std::string& text);
  std::string text() const;
  /// Where it writes, for a study with this output.
  std::filesystem::path output(const std::filesystem::path& whole) const;

  /// Gives it a block of each point's trials, or whole points if they are adaptive. `places` are
  /// those of the study's points. Throws InputError if the ledger holds other trials.
  void take_share(Ledger& ledger, const std::vector<Index>& places) const;
};

/// The results of shards that lie beside this output.
std::vector<std::filesystem::path> shards_of(const std::filesystem::path& whole);

/// The same for all shards of one plan, and for no others.
std::string plan_fingerprint(const Study& study);

}  // namespace phaseline
