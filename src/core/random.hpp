#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "core/index.hpp"

namespace phaseline {

/// An endless sequence of random values, addressed by index. Entry i is the same whoever asks for
/// it and in whatever pieces, which is what makes results independent of the ranks.
/// The fills read the same bits, so each use needs a fork of its own.
class Stream {
 public:
  explicit Stream(std::uint64_t seed) : key_(seed) {}

  /// An independent stream, named by the label.
  Stream fork(Index label) const;
  Stream fork(std::string_view label) const;

  // Each writes entries first, first + 1, ... to `out`. Every entry takes 32 random bits.
  void words(Index first, std::span<std::uint32_t> out) const;
  /// On the open interval (0, 1), and never exactly 1/2.
  void uniform(Index first, std::span<double> out) const;
  /// Never exactly zero.
  void normal(Index first, std::span<double> out, double deviation = 1) const;
  void signs(Index first, std::span<double> out, double magnitude = 1) const;
  void student_t(Index first, std::span<double> out, double dof, double scale = 1) const;

 private:
  Stream(std::uint64_t key, std::uint64_t prefix) : key_(key), prefix_(prefix) {}

  template <class T, class Transform>
  void fill(Index first, std::span<T> out, Transform transform) const;

  std::uint64_t key_;
  std::uint64_t prefix_ = 0;  // the high half of Philox's counter
};

/// Names one trial. It has the same stream at every point, and in every experiment.
struct TrialKey {
  Index seed;
  Index number = 0;

  Stream stream() const { return Stream(seed).fork(number); }
  bool operator==(const TrialKey&) const = default;
};

}  // namespace phaseline
