#include "sweep/study.hpp"

#include "core/memory.hpp"
#include "core/runtime.hpp"
#include "experiments/catalogue.hpp"
#include "io/named_files.hpp"
#include "sweep/behavior_changes.hpp"
#include "sweep/grid_builder.hpp"
#include "sweep/varied_keys.hpp"

namespace phaseline {
namespace {

/// Moves the keys that change no result from `point` to `run`.
void take_run_keys(Settings& point, Settings& run) {
  for (const Key& key : run_declaration().keys) {
    if (key.name == "seed" || !point.has(key.name)) continue;
    run.set(key.name, point.at(key.name));
    point.erase(key.name);
  }
}

/// Adds what can change a number without being in the input.
void record_environment(Settings& settings) {
  settings.set(revision_key, behavior_revision);
  if (const std::string options = get_numerical_petsc_options(); !options.empty())
    settings.set(petsc_options_key, options);
}

std::string default_output(const std::filesystem::path& input) {
  return ("results" / input.stem()).string() + ".h5";
}

void refuse_to_replace(const std::filesystem::path& input, const Settings& point,
                       const std::filesystem::path& output) {
  std::error_code absent;
  for (const std::string& key : file_keys(point)) {
    if (equivalent(point.text(key), output, absent)) {
      throw InputError("the output {} is the file that {} names", output.string(), key);
    }
  }
  if (equivalent(input, output, absent)) {
    throw InputError("the output {} is the input itself", output.string());
  }
}

void refuse_if_too_large(const Settings& point, double needed, double available) {
  if (needed <= available) return;
  const std::optional<Index> ranks = smallest_group(point, available);
  const std::string m = point.has("problem.m") ? " and m = " + to_text(point.at("problem.m")) : "";
  throw SettingError(
      "problem.N",
      "one trial with N = {}{} needs {} on a rank, which has {}; lower the sizes, or {}",
      point.has("problem.N") ? to_text(point.at("problem.N")) : "its largest", m,
      format_bytes(needed), format_bytes(available),
      ranks ? fmt::format("spread it over more memory with ranks_per_trial = {}", *ranks)
            : "run fewer ranks on each node");
}

}  // namespace

std::vector<const Settings*> Study::list_settings() const {
  std::vector<const Settings*> all;
  all.reserve(points.size());
  for (const GridPoint& point : points) all.push_back(&point.settings);
  return all;
}

std::unique_ptr<Experiment> make_experiment(const Settings& point, Index ranks) {
  return experiments().make(point.with("ranks_per_trial", ranks));
}

std::optional<Index> smallest_group(const Settings& point, double memory_per_rank) {
  constexpr Index largest = 1 << 19;
  try {
    for (Index ranks = 1; ranks <= largest; ranks *= 2) {
      if (make_experiment(point, ranks)->demand().bytes_per_rank(ranks) <= memory_per_rank)
        return ranks;
    }
  } catch (const SettingError&) {
    return std::nullopt;  // it cannot be shared that widely
  }
  return std::nullopt;
}

Settings identity(Settings settings) {
  settings.erase(revision_key);
  for (const SizeAlias& pair : size_aliases) {
    if (pair.is_redundant) settings.erase(pair.alias);
  }
  return identifying(std::move(settings));
}

Study read_study(const std::filesystem::path& input, const std::vector<Entry>& overrides,
                 std::optional<double> memory_per_rank) {
  InputLayers layers(read_input_file(input), overrides);
  const std::vector<Grid> grids = build_grids(layers, input.string(), {experiments().family()});
  layers.refuse_unused();

  Study study{.run = {}, .points = {}, .resolved_input = layers.resolved()};
  study.run.set("output", default_output(input));
  if (memory_per_rank) study.run.set("memory_per_rank", *memory_per_rank / gibibyte);
  for (const Grid& grid : grids) {
    grid.for_each([&](Settings settings) {
      take_run_keys(settings, study.run);
      record_environment(settings);
      resolve_input(component_families(), settings);
      validate_open_key(settings);
      const Index ranks = study.run.integer("ranks_per_trial");
      const Demand demand = make_experiment(settings, ranks)->demand();
      if (memory_per_rank) {
        refuse_if_too_large(settings, demand.bytes_per_rank(ranks),
                            study.run.real("memory_per_rank") * gibibyte);
      }
      if (!study.points.empty() && settings.at("seed") != study.points[0].settings.at("seed")) {
        throw SettingError("seed", "a study has one seed");
      }
      const auto trials =
          static_cast<Index>(std::min(study.run.real("trials"), demand.distinct_trials));
      study.points.push_back({std::move(settings), trials, demand});
    });
  }
  validate_swept_keys(study.points, input.string());
  for (const GridPoint& point : study.points)
    refuse_to_replace(input, point.settings, study.output());
  return study;
}

void Job::refuse_if_larger(double needed, double available) const {
  available = run.real_or("memory_per_rank", available / gibibyte) * gibibyte;
  if (needed <= available) return;
  throw InputError(
      "this needs {} on a rank, which has {}; lower the sizes, or run fewer ranks on each node",
      format_bytes(needed), format_bytes(available));
}

void Job::broadcast(const Communicator& ranks) {
  for (Settings* part : {&run, &settings})
    *part = Settings::parse(ranks.broadcast(part->serialize()));
}

Job read_job(const std::filesystem::path& input, const std::vector<Entry>& overrides,
             const std::vector<Family>& families,
             const std::function<void(const Settings&)>& check) {
  InputLayers layers(read_input_file(input), overrides);
  const std::vector<Grid> grids = build_grids(layers, input.string(), families);
  layers.refuse_unused();
  if (grids.size() > 1)
    throw InputError("{}: this command takes one of each component, and no cases", input.string());
  grids.front().refuse_lists("this command takes one value for each key, and no lists");
  Job job{.run = {}, .settings = {}, .resolved_input = layers.resolved()};
  job.run.set("output", default_output(input));
  grids.front().for_each([&](Settings settings) {
    take_run_keys(settings, job.run);
    record_environment(settings);
    resolve_input(families, settings);
    check(settings);
    job.settings = std::move(settings);
  });
  refuse_to_replace(input, job.settings, job.run.text("output"));
  return job;
}

}  // namespace phaseline
