#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/communicator.hpp"
#include "sweep/ledger.hpp"

// What the coordinator and the workers say to each other.
namespace phaseline {

/// With no tasks, it dismisses the worker.
struct Assignment {
  struct Member {
    Index point;
    /// Serialised. Workers never see the input, so only one rank holds the grid.
    std::string settings;
  };
  /// Each trial runs at every member before the next does, so that they share its instance.
  struct Task {
    Stretch stretch;
    std::vector<Member> members;
  };

  std::vector<Task> tasks;
  double seconds_allowed = 0;
};

/// Also asks for the next assignment.
struct Report {
  /// For the assignment's trials in order, as far as the worker got.
  std::vector<Record> records;
  bool stopping = false;
  /// Set by a rank whose error has left its group waiting: the trial, whose crash is the record.
  std::optional<Stretch> stranded_in = std::nullopt;
  /// The worker is still busy, and will send these records again in its final report.
  bool is_partial = false;
  /// What external solvers loaded for these records, as SolverSources::decode reads it.
  std::string solver_sources = {};
};

std::string encode(const Assignment& assignment);
std::string encode(const Report& report);
Assignment decode_assignment(std::string_view bytes);
Report decode_report(std::string_view bytes);

enum class Channel : std::uint8_t { assignments, reports };

struct Message {
  int sender;
  std::string bytes;
};

/// Both sleep rather than spin, since the coordinator shares a core with a worker.
void send(const Communicator& ranks, int receiver, Channel channel, const std::string& bytes);
std::optional<Message> try_receive(const Communicator& ranks, Channel channel);

}  // namespace phaseline
