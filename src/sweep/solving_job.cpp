#include "sweep/solving_job.hpp"

#include <fmt/ranges.h>

#include <numeric>

#include "core/group_guard.hpp"
#include "core/memory.hpp"
#include "core/version.hpp"
#include "experiments/catalogue.hpp"
#include "experiments/reconstruction.hpp"
#include "io/atomic_file.hpp"
#include "io/stored_array.hpp"
#include "operators/mask.hpp"
#include "solvers/parts.hpp"
#include "sweep/progress.hpp"
#include "sweep/resume.hpp"

namespace phaseline {
namespace {

constexpr const char* solution_format = "phaseline solution";
constexpr Index solution_version = 1;
constexpr std::array solution_columns{"status", "iterations", "operator_calls", "solver_seconds",
                                      "misfit"};

/// How many k-spaces of the signal's shape the data hold.
Index count_kspaces(const Settings& settings) {
  if (settings.has("data.path"))
    throw SettingError("data.kspace", "give this or data.path, but not both");
  if (!settings.has("operator.mask")) throw SettingError("data.kspace", "this needs operator.mask");
  const std::string& stack = settings.text("data.shape");
  const std::string& one = settings.text("problem.shape");
  if (const auto count = count_stacked_arrays(to_sides(stack), to_sides(one))) return *count;
  throw SettingError("data.kspace", "it has the shape {}, but problem.shape = {}", stack, one);
}

/// Data that are to be denoised have the signal's size and shape.
Settings with_sizes_of_data(Settings settings) {
  if (settings.text("operator.name") != "identity" || !settings.has("data.path")) return settings;
  if (!settings.has("problem.N")) settings.set("problem.N", settings.at("problem.m"));
  const std::vector<Index> shape = StoredArray(settings.text("data.path"), "y").shape();
  if (!settings.has("problem.shape") && (shape.size() == 3 || shape.size() == 4))
    settings.set("problem.shape", fmt::to_string(fmt::join(std::span(shape).subspan(1), "x")));
  return settings;
}

Settings for_ranks(Settings settings, int ranks) {
  if (settings.has("data.kspace")) settings.set("data.count", count_kspaces(settings));
  const bool shares = settings.integer("data.count") == 1 && !settings.has("solver.command");
  return settings.with("ranks_per_trial", Index{shares ? ranks : 1}).with("operator.fixed", "true");
}

bool is_nonnegative(const Settings& settings) {
  return settings.is_on("solver.nonnegative") || settings.is_on("signal.nonnegative");
}

/// Returns the default of signal.complex. An estimate is complex if y or A is, unless it is
/// nonnegative. A trained model is for the field that the data have.
bool is_complex_by_default(const Settings& settings) {
  if (is_nonnegative(settings)) return false;
  return settings.flag("data.complex") ||
         (!settings.has("solver.model") &&
          OperatorSource(settings).traits().field == Field::complex);
}

/// Throws SettingError unless the settings can be solved. Returns the bytes that a rank needs.
double validate_solving(const Settings& settings) {
  const OperatorTraits A = OperatorSource(settings).traits();
  if (is_nonnegative(settings) && settings.flag("signal.complex"))
    throw SettingError("signal.complex", "a nonnegative estimate is real; set this to false");
  if (settings.flag("data.complex") &&
      links().make(settings)->output(Field::complex) == Field::real)
    throw SettingError("link.name", "this link cannot give complex data");
  if (settings.flag("data.complex") && A.field == Field::real) {
    throw SettingError(
        settings.is_on("solver.nonnegative") ? "solver.nonnegative" : "signal.complex",
        "a real matrix and a real signal cannot give complex data");
  }
  const std::unique_ptr<Solver> solver = solvers().make(settings);
  if (solver->is_oracle()) throw SettingError("solver.name", "the oracle needs the true signal");
  return solver->demand().plus(A).bytes_per_rank(group_size(settings));
}

Job read_solving(const JobRequest& request, int ranks, double memory) {
  const auto complete = [&](const Settings& typed) {
    if (!typed.has("data.kspace")) static_cast<void>(typed.at("data.path"));
    return for_ranks(with_sizes_of_data(typed), ranks);
  };
  double bytes = 0;
  // The default of signal.complex depends on the operator, and other defaults depend on it. So the
  // input is read again if that default differs from the field of the data.
  std::string complex_default;
  Job job =
      read_job(request.input, request.overrides, solving_families(), [&](const Settings& typed) {
        const Settings settings = complete(typed);
        const bool is_complex = is_complex_by_default(settings);
        if (is_complex == settings.flag("signal.complex")) {
          bytes = validate_solving(settings);
        } else {
          complex_default = is_complex ? "true" : "false";
        }
      });
  if (!complex_default.empty()) {
    job = read_job(request.input, request.overrides, solving_families(complex_default),
                   [&](const Settings& typed) { bytes = validate_solving(complete(typed)); });
  }
  job.refuse_if_larger(bytes, memory);
  job.settings = with_sizes_of_data(job.settings);
  return job;
}

/// The same solution is made again unasked.
void prepare_solution(const Job& job, const std::filesystem::path& output, bool overwrite) {
  prepare_output(output, solution_format);
  if (overwrite || !exists(output) || std::filesystem::is_empty(output)) return;
  const std::string change = first_difference(
      Settings::parse(hdf5::File::open(output).text_attribute("settings")), job.settings);
  if (change.empty()) return;
  throw InputError(
      "{} holds a solution with {}; choose another output, or replace it with --overwrite",
      output.string(), change);
}

/// The dataset of the estimates, or of one part of them. With several solves, its first side
/// counts those.
class Output {
 public:
  /// Collective over all ranks.
  Output(const hdf5::File& file, const std::string& name, Field field, Index count,
         std::vector<Index> shape)
      : shape_(std::move(shape)),
        field_(field),
        is_stack_(count > 1),
        dataset_(file.create_dataset(
            name, field == Field::complex ? hdf5::Element::complex : hdf5::Element::real,
            stacked(count))) {}

  void write(Index row, const Vector& vector) const {
    write(row, vector.space().local, vector.local());
  }
  void mark_crashed(Index row) const {
    const Index size = shape_.front() * row_size();
    write(row, {0, size}, std::vector(size * reals_per_entry(field_), std::nan("")));
  }

 private:
  std::vector<Index> stacked(Index count) const {
    std::vector<Index> sides(is_stack_ ? 1 : 0, count);
    std::ranges::copy(shape_, std::back_inserter(sides));
    return sides;
  }
  Index row_size() const {
    return std::reduce(shape_.begin() + 1, shape_.end(), Index{1}, std::multiplies());
  }

  void write(Index row, Range entries, std::span<const double> values) const {
    std::vector<Range> box;
    if (is_stack_) box.push_back({row, 1});
    box.push_back({entries.first / row_size(), entries.count / row_size()});
    for (const Index side : std::span(shape_).subspan(1)) box.push_back({0, side});
    dataset_.write(box, values);
  }

  std::vector<Index> shape_;
  Field field_;
  bool is_stack_;
  hdf5::Dataset dataset_;
};

using Outputs = std::map<std::string, Output>;

Outputs create_outputs(const hdf5::File& file, const Settings& settings, const Solver& solver) {
  const Index count = settings.integer("data.count");
  Outputs outputs;
  outputs.try_emplace("estimate", file, "estimate", field_of(settings, "signal.complex"), count,
                      std::vector{settings.integer("problem.N")});
  if (const auto* parted = dynamic_cast<const KnowsParts*>(&solver)) {
    for (const auto& [name, shape] : parted->part_shapes())
      outputs.try_emplace(name, file, name, Field::real, count, shape);
  }
  return outputs;
}

/// What is reported of one right-hand side. The fields are reals, so that ranks can sum them.
struct SolveRecord {
  double status = static_cast<double>(Status::crashed);
  double iterations = -1;
  double operator_calls = -1;
  double seconds = std::nan("");
  double misfit = std::nan("");
  double is_unsolved = 1;
};

/// A budget that the user set is an ordinary end. So is the stall of a heuristic, such as AMP under
/// noise; a solver that stalls short of its optimum says so in a message.
bool is_solved(const Solution& solution) {
  using enum Status;
  return solution.status == ok || solution.status == iteration_limit ||
         solution.status == time_limit || (solution.status == stalled && solution.message.empty());
}

std::string describe_ending(const Solution& solution) {
  if (!solution.message.empty()) return solution.message;
  switch (solution.status) {
    case Status::iteration_limit:
      return "the budget of iterations or products was reached";
    case Status::time_limit:
      return "solver.max_seconds was reached";
    case Status::stalled:
      return "the residual stopped falling, as it does under noise";
    case Status::diverged:
      return "the residual grew without bound";
    default:
      return "the solver gave no cause";
  }
}

SolveRecord solve_row(Reconstruction& solving, const Communicator& group, Index row,
                      const Outputs& outputs) {
  const auto [solution, seconds, misfit] = solving.of_row(group, row);
  for (const auto& [name, output] : outputs)
    output.write(row, name == "estimate" ? solution.estimate : solution.parts.at(name));
  if (solution.status != Status::ok && group.is_root()) {
    fmt::print(stderr, "phaseline: row {}: {} after {} iterations, with misfit {:.3g}: {}\n", row,
               status_names[static_cast<std::size_t>(solution.status)], solution.iterations, misfit,
               describe_ending(solution));
  }
  return {.status = static_cast<double>(solution.status),
          .iterations = static_cast<double>(solution.iterations),
          .operator_calls = static_cast<double>(solution.operator_calls),
          .seconds = seconds,
          .misfit = misfit,
          .is_unsolved = is_solved(solution) ? 0.0 : 1.0};
}

std::string describe_outcome(const Settings& settings, Index unsolved_count) {
  const Index count = settings.integer("data.count");
  const std::string shape = settings.has("problem.shape") ? settings.text("problem.shape")
                                                          : to_text(settings.at("problem.N"));
  return fmt::format("Solved {} of {}, for {} x of shape {}\n", count - unsolved_count, count,
                     settings.flag("signal.complex") ? "complex" : "real", shape);
}

/// Returns every row's record, on all ranks.
std::vector<SolveRecord> solve_all(const Communicator& world, const Settings& settings,
                                   Reconstruction& solving, const hdf5::File& file) {
  const Index count = settings.integer("data.count");
  const Outputs outputs = create_outputs(file, settings, solving.solver());
  const auto size = static_cast<int>(group_size(settings));
  GroupGuard guard(world.split(world.rank() / size));
  std::vector<SolveRecord> records(count, {0, 0, 0, 0, 0, 0});
  bool is_unwritten = false;
  for (Index row = world.rank() / size; row < count && !is_unwritten; row += world.size() / size) {
    SolveRecord record;
    const auto complain = [&](const std::string& message) {
      fmt::print(stderr, "phaseline: row {}: {}\n", row, message);
    };
    const auto error =
        guard.run([&] { record = solve_row(solving, guard.group(), row, outputs); }, complain);
    if (!guard.group().is_root()) continue;
    records[row] = record;
    if (!error) continue;
    complain(*error);
    try {
      for (const auto& [name, output] : outputs) output.mark_crashed(row);
    } catch (const Error&) {
      is_unwritten = true;
    }
  }
  if (world.max(is_unwritten ? 1 : 0) > 0) throw Error("there may be no space for the estimates");
  world.sum(std::span(reinterpret_cast<double*>(records.data()),
                      records.size() * sizeof(SolveRecord) / sizeof(double)));
  return records;
}

}  // namespace

JobOutcome run_solving(const Communicator& world, const JobRequest& request) {
  const double memory = memory_per_rank(world);
  Job job;
  world.on_root([&] {
    job = read_solving(request, world.size(), memory);
    prepare_solution(job, StorePaths(job.run.text("output")).result(), request.overwrite);
  });
  job.broadcast(world);
  const Settings settings = for_ranks(job.settings, world.size());
  const std::string target = StorePaths(job.run.text("output")).result();
  Reconstruction solving(settings);
  JobOutcome outcome;
  Table table;
  const auto write = [&](const hdf5::File& file) {
    for (const SolveRecord& record : solve_all(world, settings, solving, file)) {
      outcome.unsolved_count += static_cast<Index>(record.is_unsolved);
      table.add({{solution_columns[0],
                  std::string(status_names[static_cast<std::size_t>(record.status)])},
                 {solution_columns[1], static_cast<Index>(record.iterations)},
                 {solution_columns[2], static_cast<Index>(record.operator_calls)},
                 {solution_columns[3], record.seconds},
                 {solution_columns[4], record.misfit}});
    }
  };
  write_atomically(
      world, target, scratch_beside(world, target), write, [&](const hdf5::File& file) {
        for (const auto& [name, value] : Row{{"format", solution_format},
                                             {"format_version", solution_version},
                                             {"code_version", code_version()},
                                             {"settings", job.settings.serialize()},
                                             {"input", job.resolved_input},
                                             {"objective", solving.solver().objective()}}) {
          file.set_attribute(name, value);
        }
        file.write_table("/solves", table);
        outcome.report = table.to_text({solution_columns.begin(), solution_columns.end()}, 10) +
                         describe_outcome(settings, outcome.unsolved_count) +
                         fmt::format("Wrote {}\n", job.run.text("output"));
      });
  return outcome;
}

}  // namespace phaseline
