#pragma once

#include <map>
#include <string>
#include <vector>

#include "sweep/job_request.hpp"

namespace phaseline {

namespace exit_status {
inline constexpr int done = 0;
inline constexpr int failed = 1;
inline constexpr int bad_input = 2;
inline constexpr int stopped = 75;
}  // namespace exit_status

struct Option {
  std::string name;
  /// The name of its value in the help; empty for a switch.
  std::string value;
  std::string help;
};

struct Arguments {
  /// All of them, as typed.
  std::vector<std::string> typed;
  /// Empty if it was not given.
  std::string operand;
  std::map<std::string, std::string> options;
  std::vector<Entry> overrides;

  /// Empty if the option was not given.
  std::string value_of(const std::string& option) const {
    return options.contains(option) ? options.at(option) : "";
  }
};

struct Command {
  std::string name;
  /// The name of its one operand, in brackets if that is optional.
  std::string operand;
  std::string summary;
  std::vector<Option> options = {};
  bool takes_overrides = false;
  /// Runs on every rank. Other commands run on the root, and need no MPI when started alone.
  bool collective = false;
  int (*run)(const Arguments&) = nullptr;

  std::string synopsis() const;
  std::string help() const;
  Arguments parse(const std::vector<std::string>& words) const;
};

JobRequest request_of(const Arguments& arguments);
/// Prints the report, and returns the exit status.
int conclude(const JobOutcome& outcome);
/// Both, for a job that runs on all ranks.
int carry_out(JobOutcome (*job)(const Communicator&, const JobRequest&),
              const Arguments& arguments);

Command run_command();
Command plan_command();
Command status_command();
Command merge_command();
Command replay_command();
Command solve_command();
Command train_command();
Command theory_command();
Command list_command();

}  // namespace phaseline
