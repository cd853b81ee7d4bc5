#pragma once

#include <functional>
#include <optional>
#include <string>

#include "core/communicator.hpp"

namespace phaseline {

/// Runs collective work so that an error on some ranks can never hang the others.
class GroupGuard {
 public:
  /// Collective.
  explicit GroupGuard(Communicator ranks);

  /// For the work's own messages. A failure replaces it, since some may be left unmatched.
  const Communicator& group() const { return working_; }

  /// Returns the error, the same on every rank, if `work` threw on any; Stopped passes through.
  /// If the others still wait inside the work for a rank that has left it, MPI has no way to free
  /// them. That rank then calls `stranded` with its error, and aborts the job when it returns.
  std::optional<std::string> run(const std::function<void()>& work,
                                 const std::function<void(const std::string&)>& stranded);
  /// The same for a job's one piece of work, whose error it throws.
  void run_or_throw(const std::function<void()>& work);

 private:
  Communicator control_;
  Communicator working_;
};

}  // namespace phaseline
