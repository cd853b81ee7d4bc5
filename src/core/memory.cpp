#include "core/memory.hpp"

#include <fmt/core.h>
#include <sys/resource.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <limits>

namespace phaseline {
namespace {

constexpr double unlimited = std::numeric_limits<double>::infinity();

double available_on_node() {
  std::ifstream table("/proc/meminfo");
  for (std::string word; table >> word;) {
    if (double kibibytes = 0; word == "MemAvailable:" && table >> kibibytes)
      return 1024 * kibibytes;
  }
  return unlimited;
}

/// The tightest limit on the way up from this process's control group, in version 1 or 2.
double control_group_limit() {
  double tightest = unlimited;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool unified = line.starts_with("0::");
    if (!unified && line.find(":memory:") == std::string::npos) continue;
    std::filesystem::path folder = unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory";
    for (const auto& step : std::filesystem::path(line.substr(line.find(":/") + 1))) {
      folder /= step.relative_path();
      std::ifstream file(folder / (unified ? "memory.max" : "memory.limit_in_bytes"));
      if (double limit = 0; file >> limit) tightest = std::min(tightest, limit);
    }
  }
  return tightest;
}

}  // namespace

double available_memory() { return std::min(available_on_node(), control_group_limit()); }

double memory_per_rank(const Communicator& ranks) {
  rlimit own{};
  getrlimit(RLIMIT_AS, &own);
  return ranks.min(
      std::min(available_memory() / ranks.node().size(), static_cast<double>(own.rlim_cur)));
}

std::string format_bytes(double bytes) {
  constexpr std::array units{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  std::size_t unit = 0;
  for (; bytes >= 1000 && unit + 1 < units.size(); ++unit) bytes /= 1024;
  return fmt::format("{:.3g} {}", bytes, units[unit]);
}

}  // namespace phaseline
