#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "experiments/experiment.hpp"
#include "io/input_file.hpp"

namespace phaseline {

/// Holds the PETSc options that can change a number, at each point and job that has any.
inline constexpr const char* petsc_options_key = "petsc_options";

struct GridPoint {
  /// All that its trials depend on, and delta or rho if those were given.
  Settings settings;
  Index trials;
  Demand demand;
};

/// An input, checked and expanded.
struct Study {
  /// The keys that govern the run and change no result.
  Settings run;
  std::vector<GridPoint> points;
  std::string resolved_input;

  std::filesystem::path output() const { return run.text("output"); }
  /// Returns the settings of each point.
  std::vector<const Settings*> list_settings() const;
};

/// Throws InputError, with the file, line and key, for anything that could not run, such as a
/// trial that needs more than `memory_per_rank` bytes, if that is given.
Study read_study(const std::filesystem::path& input, const std::vector<Entry>& overrides,
                 std::optional<double> memory_per_rank);

/// The input of a command that does one thing, such as training.
struct Job {
  Settings run;
  Settings settings;
  std::string resolved_input;

  /// Throws InputError if a rank needs more bytes than it may use.
  void refuse_if_larger(double needed, double available) const;
  /// Gives every rank the root's settings. Collective.
  void broadcast(const Communicator& ranks);
};

/// Reads the sections of `families`. A SettingError from `check` gains its file and line.
Job read_job(const std::filesystem::path& input, const std::vector<Entry>& overrides,
             const std::vector<Family>& families,
             const std::function<void(const Settings&)>& check);

/// For trials that `ranks` ranks share.
std::unique_ptr<Experiment> make_experiment(const Settings& point, Index ranks);

/// The least power of two of ranks whose memory holds one trial, if there is one.
std::optional<Index> smallest_group(const Settings& point, double memory_per_rank);

/// What a point's trials depend on: two points with the same identity are one.
Settings identity(Settings settings);

/// What a point's instances depend on.
inline Settings instance_keys(const Settings& point) {
  return point.within({"problem", "signal", "operator", "link", "noise"});
}

}  // namespace phaseline
