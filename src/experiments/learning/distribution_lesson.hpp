#pragma once

#include "experiments/learning/lesson.hpp"
#include "problems/signal.hpp"

namespace phaseline {

/// Learning the distribution of the signals, with no measurements.
class DistributionLesson : public Lesson {
 public:
  DistributionLesson(const Settings& settings, Architecture architecture, bool iterative = true);

  Demand demand() const override;
  void step(Trainer& trainer) const override;
  double loss(const Network<float>& network, std::string_view stream, Index count) const override;
  /// The shape, and the mean of the training set.
  void save(const hdf5::File& file) const override;

 protected:
  struct Samples {
    Batch<float> x;
    /// Their numbers, which address any other randomness that they need.
    Range members;
    Stream random;
  };

  /// Summed over the samples. It is the reported loss if there is no `gradient`.
  virtual Traced<double>& total_loss(Tape& tape, const Network<float>& network, float* gradient,
                                     const Samples& samples) const = 0;
  void set_up(const TrialKey& key, Network<float>& network) override;

  Samples samples(std::string_view stream, Range members) const;
  /// Shows `visit` this rank's share of the training set, in blocks, and returns its size: all of
  /// a dataset, and at most `most` of anything else.
  Index survey(Index most, const std::function<void(const Batch<double>&)>& visit) const;
  const Settings& settings() const { return settings_; }
  const Eigen::VectorXd& mean() const { return mean_; }
  /// Throws SettingError if a file has values outside [0, 1].
  void require_unit_range(const std::string& key) const;

 private:
  Settings settings_;
  std::unique_ptr<Signal> training_;
  std::unique_ptr<Signal> held_out_;
  Eigen::VectorXd mean_;
};

}  // namespace phaseline
