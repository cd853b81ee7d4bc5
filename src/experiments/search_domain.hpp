#pragma once

#include <map>
#include <optional>

#include "experiments/experiment.hpp"

namespace phaseline {

/// The values that the open key of a fitted transition takes, and the recovery at each of them.
class SearchDomain {
 public:
  /// Throws SettingError if the initial range is empty, or if no trial can run at one of its ends.
  explicit SearchDomain(const Settings& settings);

  /// The initial range: transition.low and transition.high, or their defaults.
  double get_low() const { return ends_[0].position; }
  double get_high() const { return ends_[1].position; }
  /// Returns the distance between positions in whole units of the signal; 0 for a continuous key.
  double get_step() const { return step_; }
  bool is_logarithmic() const { return is_logarithmic_; }
  /// Returns the larger memory and the mean cost of the initial range's two ends.
  const Demand& get_demand() const { return demand_; }

  /// Returns the nearest position at which a trial can run. That is within an end that the input
  /// sets, and may be beyond a default one.
  double constrain(double position) const;
  /// Returns the position that a stored trial counts at; NaN if it has a partial block.
  double normalize_stored_position(double position) const;

  Settings get_settings(double position) const;
  std::unique_ptr<Experiment> make_recovery(double position) const;

 private:
  struct End {
    double position;
    bool is_default;
    /// How far the range may widen at this end. It is found on first use.
    mutable std::optional<double> limit = std::nullopt;
  };

  void choose_range();
  /// Returns nothing if a component refuses `position`.
  std::optional<Demand> find_demand(double position) const;
  std::optional<double> find_valid_position(double position, double low, double high) const;
  double get_limit(std::size_t end) const;

  Settings settings_;
  std::string key_name_;
  const Key& key_;
  /// The change of the key that changes a size or an integer by 1; 0 for a continuous key.
  double granule_;
  double step_;
  std::array<End, 2> ends_{};
  bool is_logarithmic_ = false;
  Demand demand_;
  mutable std::map<double, std::optional<Demand>> demands_;
};

}  // namespace phaseline
