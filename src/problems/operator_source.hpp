#pragma once

#include <optional>

#include "operators/ensemble.hpp"

namespace phaseline {

/// Gives each trial its operator: one of its own, or the one that is held fixed.
class OperatorSource {
 public:
  explicit OperatorSource(const Settings& settings);

  OperatorTraits traits() const;
  bool is_fixed() const { return fixed_.has_value(); }
  /// Valid until the next draw. Collective.
  const Operator& draw(const Communicator& group, const TrialKey& trial);

 private:
  std::unique_ptr<Ensemble> ensemble_;
  std::string name_;
  Index N_;
  Index m_;
  std::optional<TrialKey> fixed_;
  const Operator* drawn_ = nullptr;
};

}  // namespace phaseline
