#include "sweep/submission.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cctype>
#include <cmath>
#include <cstdlib>

namespace phaseline {
namespace {

std::string shell_word(const std::string& text) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("_-+=.,/:@").find(static_cast<char>(letter)) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return text;
  return fmt::format("'{}'", boost::replace_all_copy(text, "'", R"('\'')"));
}

}  // namespace

Allocation choose_allocation(const Workload& work) {
  constexpr double max_ranks = 1024;
  const auto group = static_cast<double>(work.ranks_per_trial);
  // More groups than this would only wait for the critical path.
  const double useful_groups =
      std::min(work.trial_count, std::ceil(work.core_seconds / work.critical_path_seconds));
  const double groups = std::max(1.0, std::min({std::ceil(work.core_seconds / group / 3600),
                                                useful_groups, std::floor(max_ranks / group)}));
  const double seconds = std::max(work.core_seconds / groups, work.critical_path_seconds) / group;
  // Twice the forecast, and time to save. A job that needs more requeues itself.
  const double quarters = std::ceil(2 * seconds / 900) + (group > 1 ? 1 : 0);
  const double minutes = 15 * std::clamp(quarters, 1.0, 48.0);
  // huge.sbatch and sweep.sbatch stop a run this long before the time limit.
  const double signal_lead_seconds = group > 1 ? 600 : 120;
  // MPI's buffers grow with the job, so they come on top of the forecast.
  const double mebibytes = 256 * std::ceil(1.25 * work.bytes_per_rank / (256 << 20)) + 256;
  // To SLURM, 0 means all the memory of a node.
  const double max_mebibytes = std::max(1.0, std::floor(work.max_bytes_per_rank / (1 << 20)));
  return {.ranks = static_cast<Index>(groups * group),
          .ranks_per_trial = work.ranks_per_trial,
          .minutes = static_cast<Index>(minutes),
          .mebibytes_per_rank = static_cast<Index>(std::min(mebibytes, max_mebibytes)),
          .count = static_cast<Index>(
              std::max(1.0, std::ceil(seconds / (60 * minutes - signal_lead_seconds))))};
}

std::string format_submission(const Allocation& allocation, const std::filesystem::path& binary,
                              const std::vector<std::string>& arguments) {
  const std::filesystem::path root = binary.parent_path().parent_path();
  std::filesystem::path scripts = root / "share/phaseline/jobscripts";
  std::filesystem::path usual_binary = root / "bin/phaseline";
  if (std::error_code unreadable; !exists(scripts, unreadable)) {
    scripts = exists(root / "jobscripts", unreadable) ? root / "jobscripts" : "jobscripts";
    usual_binary = scripts.parent_path() / "build/phaseline";
  }
  const char* site = std::getenv("PHASELINE_SITE");
  std::string line = fmt::format(
      "source {} && {}sbatch {} {}",
      shell_word(site != nullptr && *site != '\0' ? site : (scripts / "site.sh").string()),
      binary == usual_binary ? "" : fmt::format("PHASELINE={} ", shell_word(binary)),
      fmt::format("--ntasks={} --time={:02}:{:02}:00 --mem-per-cpu={}M", allocation.ranks,
                  allocation.minutes / 60, allocation.minutes % 60, allocation.mebibytes_per_rank),
      shell_word(scripts / (allocation.ranks_per_trial > 1 ? "huge.sbatch" : "sweep.sbatch")));
  for (const std::string& word : arguments) line += fmt::format(" {}", shell_word(word));
  // Without it, huge.sbatch would make one group of all ranks.
  const std::string group = fmt::format("--ranks_per_trial={}", allocation.ranks_per_trial);
  if (allocation.ranks_per_trial > 1 && std::ranges::count(arguments, group) == 0)
    line += " " + group;
  return line;
}

}  // namespace phaseline
