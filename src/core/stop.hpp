#pragma once

#include <exception>

#include "core/communicator.hpp"

namespace phaseline {

/// Abandons the running trial, which a resumed study runs again.
struct Stopped : std::exception {
  const char* what() const noexcept override { return "stopped"; }
};

/// Turns USR1, TERM and INT into a request to stop.
void stop_on_signals();
/// Makes the request by itself after `seconds`.
void stop_after(double seconds);
bool stop_requested();

/// While this is on, this thread's throw_if_stopped does not throw.
void defer_stops(bool defers);
/// For loops that can run long. Collective: all ranks throw if any was asked to stop.
void throw_if_stopped(const Communicator& group);

}  // namespace phaseline
