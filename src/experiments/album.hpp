#pragma once

#include "experiments/experiment.hpp"

namespace phaseline {

/// Keeps the pictures of a point's first trials.
class Album {
 public:
  /// Images times N, since those of one assignment travel in one message.
  static constexpr double most_entries = 1 << 26;

  /// From the key `images` of this section.
  Album(const Settings& settings, const std::string& section);
  static Key key(std::string fallback, const std::string& pictures);

  bool wants(const TrialKey& trial) const { return trial.number < count_; }
  /// What a rank needs for so many pictures of a trial.
  double bytes(double pictures) const { return count_ > 0 ? (24 + 12 * pictures) * entries_ : 0; }
  /// Collective.
  static void add(std::string name, const Vector& x, Record& record);

 private:
  Index count_;
  double entries_;
};

}  // namespace phaseline
