#pragma once

#include "experiments/experiment.hpp"
#include "problems/signal.hpp"

namespace phaseline {

/// The experiments that `experiment = geometry` chooses between.
const Registry<Experiment>& estimators();

/// Whole signals as points with real coordinates.
class PointSource {
 public:
  explicit PointSource(const Settings& settings);

  const SignalSet& set() const { return set_; }
  Index dimension() const { return dimension_; }
  /// The bytes of so many points.
  double bytes(Index count) const {
    return sizeof(double) * static_cast<double>(count) * static_cast<double>(dimension_);
  }
  double sampling_bytes() const { return signal_->sampling_bytes(); }
  /// Throws SettingError if points are too long to be drawn.
  void require_drawable() const;

  /// These members of a sample in which no listed signal comes twice.
  std::vector<double> draw(const Stream& random, Range members) const;
  /// The same, a block at a time.
  void for_each_block(const Stream& random, Range members,
                      const std::function<void(std::span<const double>)>& visit) const;

  /// Adds log_lower and log_upper, where formulas bound the covering number at this radius.
  void add_bracket(Row& row, double radius) const;

 private:
  Index block() const { return std::max<Index>(1, (1 << 15) / dimension_); }

  std::unique_ptr<Signal> signal_;
  SignalSet set_;
  Index dimension_;
};

}  // namespace phaseline
