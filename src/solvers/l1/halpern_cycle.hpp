#pragma once

#include <utility>

#include "core/bookmark.hpp"

namespace phaseline {

/// When an anchored iteration (Halpern, 1967) should start again from where it is, by the rules of
/// Applegate et al. (2021).
class HalpernCycle {
 public:
  /// The anchor's weight in the next step.
  double pull() const { return 1 / static_cast<double>(length_ + 2); }

  /// Counts a step with this fixed-point residual.
  void add(double residual) {
    previous_ = std::exchange(latest_, residual);
    if (length_++ == 0) first_ = residual;
    ++steps_;
  }

  bool is_over() const {
    if (length_ < 2) return false;
    return latest_ < 0.2 * first_ || (latest_ < 0.8 * first_ && latest_ > previous_) ||
           static_cast<double>(length_) > 0.3 * static_cast<double>(steps_ + 2) + 5;
  }

  void restart() { length_ = 0; }
  void keep_in(State& state) { state.keep(steps_, length_, first_, previous_, latest_); }

 private:
  Index steps_ = 0;
  Index length_ = 0;
  double first_ = 0;
  double previous_ = 0;
  double latest_ = 0;
};

}  // namespace phaseline
