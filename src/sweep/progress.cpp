#include "sweep/progress.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cmath>
#include <cstdlib>
#include <filesystem>

namespace phaseline {
namespace {

/// Under mpirun our own streams say nothing of where the text ends up, but mpirun's do.
bool reaches_terminal() {
  if (std::getenv("OMPI_COMM_WORLD_SIZE") == nullptr) return isatty(STDERR_FILENO) != 0;
  std::error_code unreadable;
  const std::string target =
      std::filesystem::read_symlink(fmt::format("/proc/{}/fd/2", getppid()), unreadable);
  return target.starts_with("/dev/pts/") || target.starts_with("/dev/tty");
}

}  // namespace

ProgressDisplay::ProgressDisplay(std::string unit)
    : unit_(std::move(unit)), bar_(reaches_terminal()), next_(bar_ ? 0 : 5) {}

ProgressDisplay::~ProgressDisplay() {
  if (bar_) std::fputs("\r\033[K", stderr);
}

void ProgressDisplay::show(Index done, Index total, double seconds_left,
                           const std::string& remark) {
  const double elapsed = clock_.seconds();
  const bool known = std::isfinite(seconds_left);
  // By time, since the longest trials go first.
  const double share = known && elapsed > 0 ? elapsed / (elapsed + seconds_left) : 0;
  const std::string text =
      fmt::format("{:3.0f}%  {}/{} {}{}{}", 100 * share, done, total, unit_, remark,
                  known ? ", " + format_duration(seconds_left) + " left" : "");
  if (bar_) {
    constexpr int width = 30;
    fmt::print(stderr, "\r[{:.<{}}] {}\033[K", std::string(std::lround(width * share), '#'), width,
               text);
    next_ = elapsed + 0.2;
  } else {
    fmt::print(stderr, "{}\n", text);
    next_ = elapsed + std::min(elapsed, 600.0);
  }
}

std::string counted(Index count, const std::string& noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string format_duration(double seconds) {
  if (seconds < 0.1) return fmt::format("{:.2g} ms", 1e3 * seconds);
  const auto whole = std::llround(seconds);
  if (seconds < 10) return fmt::format("{:.1f} s", seconds);
  if (whole < 100) return fmt::format("{} s", whole);
  if (whole < 3600) return fmt::format("{} min {:02} s", whole / 60, whole % 60);
  return fmt::format("{} h {:02} min", whole / 3600, whole % 3600 / 60);
}

}  // namespace phaseline
