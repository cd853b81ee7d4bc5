#include "core/stop.hpp"

#include <sys/time.h>

#include <atomic>
#include <cmath>
#include <csignal>

namespace phaseline {
namespace {

std::atomic<bool> requested = false;
thread_local bool deferred = false;

void request_stop_on(int signal) {
  struct sigaction action{};
  action.sa_handler = [](int) { requested = true; };
  action.sa_flags = SA_RESTART;
  sigaction(signal, &action, nullptr);
}

}  // namespace

void stop_on_signals() {
  for (const int signal : {SIGUSR1, SIGTERM, SIGINT}) request_stop_on(signal);
  // Under nohup, HUP stays ignored.
  struct sigaction hangup{};
  sigaction(SIGHUP, nullptr, &hangup);
  if (hangup.sa_handler != SIG_IGN) request_stop_on(SIGHUP);
}

void stop_after(double seconds) {
  request_stop_on(SIGALRM);
  const auto microseconds = static_cast<Index>(std::ceil(seconds * 1e6));
  itimerval timer{};
  timer.it_value = {.tv_sec = microseconds / 1'000'000, .tv_usec = microseconds % 1'000'000};
  setitimer(ITIMER_REAL, &timer, nullptr);
}

bool stop_requested() { return requested; }

void defer_stops(bool defers) { deferred = defers; }

void throw_if_stopped(const Communicator& group) {
  if (group.max(requested && !deferred ? 1 : 0) > 0) throw Stopped();
}

}  // namespace phaseline
