#include "sweep/forecast.hpp"

#include <unistd.h>

#include <cmath>
#include <fstream>
#include <map>
#include <set>

#include "core/memory.hpp"
#include "core/stop.hpp"
#include "core/stopwatch.hpp"
#include "io/axis.hpp"
#include "sweep/pilot.hpp"
#include "sweep/progress.hpp"
#include "sweep/result_file.hpp"
#include "sweep/submission.hpp"

namespace phaseline {
namespace {

/// Sampling takes the first time, and for a long study up to the second. The third interrupts it.
constexpr double min_sampling_seconds = 4;
constexpr double max_sampling_seconds = 40;
constexpr double sampling_timeout_seconds = 60;

/// Points with the same components, a similar cost and similar sizes share one pilot.
std::vector<std::vector<const GridPoint*>> group_similar_points(const Study& study) {
  std::map<std::string, std::vector<const GridPoint*>> by_name;
  for (const GridPoint& point : study.points) {
    const Settings& settings = point.settings;
    const double m = is_known(settings, "problem.m") ? settings.real("problem.m") : HUGE_VAL;
    const double rho = is_known(settings, "problem.k") ? settings.real("problem.k") / m : 0;
    const double delta = is_known(settings, "problem.N") ? m / settings.real("problem.N") : 0;
    std::string name =
        fmt::format("{} {} {} ", std::floor(std::log10(point.demand.cost + trial_overhead)),
                    std::floor(5 * std::min(rho, 1.0)), std::floor(3 * std::min(delta, 1.0)));
    for (const auto& [key, value] : settings.values()) {
      const bool is_size = key.starts_with("problem.") || key == "solver.k";
      if (!is_size && (std::holds_alternative<std::string>(value) || key.starts_with("solver.") ||
                       key.starts_with("recovery.")))
        name += to_text(value) + " ";
    }
    by_name[name].push_back(&point);
  }
  std::vector<std::vector<const GridPoint*>> groups;
  groups.reserve(by_name.size());
  for (auto& [name, members] : by_name) groups.push_back(std::move(members));
  return groups;
}

struct StudyForecast {
  double trial_count = 0;
  double core_seconds = 0;
  double longest_seconds = 0;
  double critical_path_seconds = 0;
  /// The traces and images: in the result, of the largest trial, and their index in memory.
  double array_bytes = 0;
  double trial_array_bytes = 0;
  double array_index_bytes = 0;
  bool is_scaled_down = false;
  bool was_interrupted = false;

  void add(const GridPoint& point, const PointForecast& forecast) {
    trial_count += forecast.trial_count;
    core_seconds += forecast.core_seconds;
    longest_seconds = std::max(longest_seconds, forecast.longest_seconds);
    critical_path_seconds = std::max(critical_path_seconds, forecast.critical_path_seconds);
    const Settings& settings = point.settings;
    const double image_trials = std::min(
        settings.real_or(settings.text("experiment") + ".images", 1), forecast.trial_count);
    // A row of /arrays/error_trace has three columns.
    array_bytes += 3 * sizeof(double) * forecast.trace_length * forecast.trial_count +
                   sizeof(float) * forecast.pixel_count * image_trials;
    trial_array_bytes = std::max(trial_array_bytes, sizeof(double) * forecast.trace_length +
                                                        sizeof(float) * forecast.pixel_count);
    array_index_bytes += (forecast.trace_length > 0 ? 112 * forecast.trial_count : 0) +
                         (forecast.pixel_count > 0 ? 350 * image_trials : 0);
  }
};

/// Similar points, and the pilot that stands for them.
struct SampledGroup {
  std::vector<const GridPoint*> points;
  Pilot pilot;
  /// The forecast for all of `points`, from the piloted one alone.
  double core_seconds = 0;

  void sample(double seconds) {
    pilot.run_for(seconds);
    core_seconds = pilot.forecast(*points[points.size() / 2]).core_seconds *
                   static_cast<double>(points.size());
  }
  double estimate_error_seconds() const {
    return pilot.is_complete() ? 0 : core_seconds * pilot.estimate_error();
  }
};

/// Samples the group with the largest error until the total is precise, or the time is up.
void refine_samples(std::vector<SampledGroup>& groups, const Stopwatch& clock) {
  for (;;) {
    double total_seconds = 0;
    double variance = 0;
    for (const SampledGroup& group : groups) {
      total_seconds += group.core_seconds;
      variance += std::pow(group.estimate_error_seconds(), 2);
    }
    const double time_limit =
        std::clamp(total_seconds / 10, min_sampling_seconds, max_sampling_seconds);
    if (std::sqrt(variance) <= 0.1 * total_seconds || clock.seconds() >= time_limit) return;
    std::ranges::max_element(groups, {}, &SampledGroup::estimate_error_seconds)->sample(0.2);
  }
}

StudyForecast sample_study(const Study& study, double memory_bytes) {
  stop_after(sampling_timeout_seconds);
  const Stopwatch clock;
  std::vector<std::vector<const GridPoint*>> similar = group_similar_points(study);
  const double seconds_each = min_sampling_seconds / 2 / static_cast<double>(similar.size());
  std::vector<SampledGroup> groups;
  groups.reserve(similar.size());
  for (std::vector<const GridPoint*>& points : similar) {
    const GridPoint& middle = *points[points.size() / 2];
    // A search's modeled cost is for the ends of its range, so it extrapolates poorly in N. Such a
    // point is scaled down only if a few dozen trials would exceed the sampling time.
    const double trial_seconds =
        make_experiment(middle.settings, 1)->is_adaptive() ? 5 : 3 * seconds_each;
    groups.push_back({std::move(points), Pilot(middle, trial_seconds, memory_bytes / 2)});
    groups.back().sample(seconds_each);
  }
  refine_samples(groups, clock);

  StudyForecast total;
  for (const SampledGroup& group : groups) {
    total.is_scaled_down |= group.pilot.is_scaled_down();
    total.was_interrupted |= group.pilot.was_interrupted();
    for (const GridPoint* point : group.points) total.add(*point, group.pilot.forecast(*point));
  }
  return total;
}

double find_max_trial_bytes(const Study& study, Index ranks) {
  double max_bytes = 0;
  for (const GridPoint& point : study.points) {
    max_bytes =
        std::max(max_bytes, make_experiment(point.settings, ranks)->demand().bytes_per_rank(ranks));
  }
  return max_bytes;
}

std::optional<Index> find_group_size(const Study& study, double memory_bytes) {
  Index largest = 1;
  for (const GridPoint& point : study.points) {
    const std::optional<Index> ranks = smallest_group(point.settings, memory_bytes);
    if (!ranks) return std::nullopt;
    largest = std::max(largest, *ranks);
  }
  return largest;
}

/// The peak that getrusage reports would include that of the process that launched this one.
double get_resident_bytes() {
  double virtual_pages = 0;
  double resident_pages = 0;
  std::ifstream("/proc/self/statm") >> virtual_pages >> resident_pages;
  return resident_pages * static_cast<double>(sysconf(_SC_PAGESIZE));
}

/// What the first rank holds for the traces and images, which stream to disk through buffers.
double estimate_array_memory(const StudyForecast& total) {
  constexpr double buffer_bytes = 30 << 20;
  return std::min(buffer_bytes, total.array_bytes) + 3 * total.trial_array_bytes +
         total.array_index_bytes;
}

Study remove_repeated_points(const Study& study) {
  Study distinct{study.run, {}, {}};
  std::set<std::string> seen;
  for (const GridPoint& point : study.points) {
    if (seen.insert(identity(point.settings).serialize()).second) distinct.points.push_back(point);
  }
  return distinct;
}

std::string format_trial_line(const Study& study, const StudyForecast& total) {
  Index cap = 0;
  bool is_adaptive = false;
  for (const GridPoint& point : study.points) {
    cap += point.trials;
    is_adaptive = is_adaptive || make_experiment(point.settings, 1)->is_adaptive();
  }
  return fmt::format("Trials           {}{} at {}\n",
                     is_adaptive ? fmt::format("about {:.0f}, at most ", total.trial_count) : "",
                     cap, counted(std::ssize(study.points), "point"));
}

std::string format_time_lines(const StudyForecast& total) {
  return fmt::format(
      "Core-hours       {}{:.3g} ({} on one core), {}\nLongest trial    {} on one core\n",
      total.was_interrupted ? "over " : "", total.core_seconds / 3600,
      format_duration(total.core_seconds),
      total.is_scaled_down ? "extrapolated from smaller trials timed here"
                           : "from trials timed here",
      format_duration(total.longest_seconds));
}

}  // namespace

std::string forecast(const Study& requested, double memory_of_this_rank,
                     const std::vector<std::string>& arguments) {
  const Study study = remove_repeated_points(requested);
  const double program_bytes = get_resident_bytes();
  const StudyForecast total = sample_study(study, memory_of_this_rank);
  const double table_bytes =
      total.trial_count *
      bytes_per_trial(make_experiment(study.points[0].settings, 1)->quantities());
  constexpr double fixed_bytes = 4e4;
  constexpr double point_bytes = 1e3;
  const double output_bytes = fixed_bytes + point_bytes * static_cast<double>(study.points.size()) +
                              table_bytes + total.array_bytes;
  const double overhead_bytes = program_bytes + table_bytes + estimate_array_memory(total);

  const double declared_bytes = study.run.real_or("memory_per_rank", HUGE_VAL) * gibibyte;
  const bool is_declared = std::isfinite(declared_bytes);
  const double memory = is_declared ? declared_bytes : memory_of_this_rank;
  // The job will ask for no more than was declared, so a trial must leave room for the overhead.
  std::optional<Index> group_size =
      is_declared ? find_group_size(study, memory - overhead_bytes) : std::nullopt;
  if (!group_size) group_size = find_group_size(study, memory);

  const Index ranks = study.run.integer("ranks_per_trial");
  const double trial_bytes = find_max_trial_bytes(study, ranks);
  std::string text = format_trial_line(study, total);
  text += fmt::format("Memory per rank  {} with ranks_per_trial = {}, of which a trial takes {}\n",
                      format_bytes(trial_bytes + overhead_bytes), ranks, format_bytes(trial_bytes));
  text += fmt::format(
      "Group size       {} at {} a rank\n",
      group_size ? fmt::format("ranks_per_trial = {} is enough", *group_size) : "none is enough",
      format_bytes(memory));
  text += format_time_lines(total);
  text += fmt::format("Output           {} in {}\n", format_bytes(output_bytes),
                      study.output().string());
  if (!group_size) return text;

  const Index group = std::max(*group_size, ranks);
  const Allocation allocation =
      choose_allocation({.trial_count = total.trial_count,
                         .core_seconds = total.core_seconds,
                         .critical_path_seconds = total.critical_path_seconds,
                         .ranks_per_trial = group,
                         .bytes_per_rank = find_max_trial_bytes(study, group) + overhead_bytes,
                         .max_bytes_per_rank = declared_bytes});
  std::error_code unknown;
  const std::filesystem::path binary = std::filesystem::read_symlink("/proc/self/exe", unknown);
  return fmt::format(
      "{}Allocations      {} of {} on {}{}\n\nTo run it with SLURM:\n{}\n", text, allocation.count,
      format_duration(60 * static_cast<double>(allocation.minutes)),
      counted(allocation.ranks, "rank"), allocation.count > 1 ? "; the job requeues itself" : "",
      format_submission(allocation, unknown ? "phaseline" : binary, arguments));
}

}  // namespace phaseline
