#pragma once

#include "problems/signal.hpp"

namespace phaseline {

/// What tells the sparse models apart.
struct SparseLaw {
  enum class Norm : std::uint8_t { free, in_ball, on_sphere };

  Index k;
  std::string amplitude;
  Index block = 1;
  Norm norm = Norm::free;
  /// Whether each signal has a sparsity of its own, from 1 to k.
  bool up_to_k = false;
  bool is_nested = true;
};

/// The keys that all sparse models share come from the settings.
std::unique_ptr<Signal> make_sparse_signal(const Settings& settings, SparseLaw law);

}  // namespace phaseline
