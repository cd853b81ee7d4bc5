#pragma once

#include "experiments/learning/lesson.hpp"
#include "formulas/intervals.hpp"
#include "problems/problem.hpp"

namespace phaseline {

struct Examples {
  Batch<float> inputs;
  Batch<float> targets;
};

/// Of the distances |f(y) - x| over a sample.
struct Losses {
  Estimate mean;
  double largest;
};

/// Some members of a stream of pairs (x, y).
struct PairSample {
  std::string_view stream;
  Index count;
  /// Their indices in the stream; empty for the first `count`.
  std::vector<Index> members = {};
};

/// Learning x from y on one trial's operator, which every rank holds whole.
class Regression : public Lesson {
 public:
  using Design = Architecture (*)(const Settings&, Index inputs, Index outputs);

  /// With `per_entry`, the network sees entries of about 1, and otherwise vectors of that length.
  explicit Regression(const Settings& settings, Design design = dense_design,
                      bool per_entry = false);
  static Architecture dense_design(const Settings& settings, Index inputs, Index outputs);

  Demand demand() const override;
  void step(Trainer& trainer) const override;
  double loss(const Network<float>& network, std::string_view stream, Index count) const override {
    return losses(network, {stream, count}).mean.value;
  }
  std::string loss_name() const override { return "distance"; }
  ModelRecord record() const override;
  void save(const hdf5::File& file) const override;

  const Problem& problem() const { return problem_; }
  const Operator& A() const { return *A_; }
  Scales scales() const { return scales_; }

  Examples examples(std::string_view stream, Range members) const;
  /// Returns independent pairs: the first `count` of the stream, unless the signal or the noise is
  /// a data set. Then no row occurs twice, so there can be fewer, and those of the stream
  /// "training" are among its first `count`.
  PairSample select_independent_pairs(std::string_view stream, Index count) const;
  /// Returns a part of the sample in its own units and in full precision, each x followed by its y.
  std::vector<double> pairs(const PairSample& sample, Range part) const;
  /// Collective.
  Losses losses(const Network<float>& network, const PairSample& sample) const;

 protected:
  void set_up(const TrialKey& key, Network<float>& network) override;
  const Settings& settings() const { return settings_; }

 private:
  const Problem& get_source(std::string_view stream) const;
  void draw(const PairSample& sample, Range part) const;
  Examples get_scaled_examples() const;

  Settings settings_;
  Problem problem_;
  Problem held_out_;
  bool per_entry_;
  Index inputs_ = architecture().layers().front().takes();
  Index outputs_ = architecture().layers().back().gives();
  const Operator* A_ = nullptr;
  Scales scales_;
  mutable Batch<double> x_;
  mutable Batch<double> y_;
};

/// A regressor's declaration, with the sections of its problem.
Declaration regressor_declaration(std::string name, std::string summary, std::vector<Key> keys);

}  // namespace phaseline
