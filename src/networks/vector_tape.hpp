#pragma once

#include <deque>

#include "core/vector.hpp"
#include "networks/tape.hpp"

namespace phaseline {

class VectorTape;

/// A handle to a Vector on a tape. Unlike a batch, it can be overwritten.
class TracedVector {
 public:
  const Vector& value() const { return cell_->value; }
  const Space& space() const { return value().space(); }
  VectorTape& tape() const { return *tape_; }
  bool operator==(const TracedVector&) const = default;

  // For primitives.
  Vector& target() const { return cell_->value; }
  /// Null while it is zero.
  Vector* gradient() const { return cell_->has_gradient ? &*cell_->gradient : nullptr; }
  void drop_gradient() const { cell_->has_gradient = false; }
  void add_gradient(double factor, const Vector& term) const;
  /// Adds what `write` puts into a vector.
  void add_gradient(const std::function<void(Vector&)>& write) const;

 private:
  friend VectorTape;
  struct Cell {
    Vector value;
    std::optional<Vector> gradient = std::nullopt;
    std::optional<Vector> scratch = std::nullopt;
    bool has_gradient = false;
  };
  TracedVector(VectorTape& tape, Cell& cell) : tape_(&tape), cell_(&cell) {}

  VectorTape* tape_;
  Cell* cell_;
};

/// A tape for a solver's steps, whose memory stays bounded. It keeps the vectors that pullbacks
/// need for one segment of steps, and runs the other segments again, from snapshots that halve the
/// way (Griewank, 1992). So s segments take log2(s) snapshots. All collective.
class VectorTape : public Tape {
 public:
  /// What one primitive keeps for its pullback.
  class Kept {
   public:
    void add(const Vector& vector);
    const Vector& first() const { return vectors_.front(); }
    const Vector& last() const { return vectors_.back(); }

   private:
    friend VectorTape;
    bool is_wanted_ = true;
    std::vector<Vector> vectors_;
  };

  /// A segment keeps about `segment_bytes`, over all ranks.
  VectorTape(const Vector& input, double segment_bytes);
  VectorTape(const VectorTape&) = delete;
  VectorTape& operator=(const VectorTape&) = delete;
  ~VectorTape() = default;

  const TracedVector& input() const { return input_; }
  TracedVector zero(const Space& space);
  /// Runs `forward`, which must do the same whenever it is run again.
  void perform(std::function<void(Kept&)> forward, std::function<void(const Kept&)> pullback);
  /// That of <seed, result> in the input. It uses the tape up.
  Vector gradient(const TracedVector& result, const Vector& seed);

 private:
  struct Step {
    std::function<void(Kept&)> forward;
    Kept kept = {};
  };
  struct Boundary {
    Index step;
    Index record;
  };
  /// Empty for the start, where all but the input are zero.
  using Snapshot = std::vector<Vector>;

  void run_again(Range segments, const Snapshot& start, bool keeps);
  void reverse(Range segments, const Snapshot& start);
  void pull_back_segment(Index segment);
  void release(Index first_step, Index end);

  double segment_bytes_;
  double kept_bytes_ = 0;
  std::deque<TracedVector::Cell> cells_;
  TracedVector input_;
  std::deque<Step> steps_;
  std::vector<Boundary> boundaries_{{0, 0}};
};

}  // namespace phaseline
