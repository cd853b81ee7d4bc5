#pragma once

#include <string>

#include "core/index.hpp"
#include "core/stopwatch.hpp"

namespace phaseline {

/// A bar on a terminal, and a line now and then in a log. Both go to standard error.
class ProgressDisplay {
 public:
  /// `unit` is a plural, such as "trials".
  explicit ProgressDisplay(std::string unit);
  ProgressDisplay(const ProgressDisplay&) = delete;
  ProgressDisplay& operator=(const ProgressDisplay&) = delete;
  ~ProgressDisplay();

  bool is_due() const { return clock_.seconds() >= next_; }
  /// `seconds_left` is NaN while unknown.
  void show(Index done, Index total, double seconds_left, const std::string& remark = "");

 private:
  std::string unit_;
  bool bar_;
  Stopwatch clock_;
  double next_;
};

/// Such as "1 trial" or "2 trials".
std::string counted(Index count, const std::string& noun);

/// Such as "42 s" or "3 h 05 min".
std::string format_duration(double seconds);

}  // namespace phaseline
