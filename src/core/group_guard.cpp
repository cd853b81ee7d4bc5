#include "core/group_guard.hpp"

#include <fmt/core.h>

#include <thread>

#include "core/errors.hpp"
#include "core/stop.hpp"
#include "core/stopwatch.hpp"

namespace phaseline {

GroupGuard::GroupGuard(Communicator ranks)
    : control_(std::move(ranks)), working_(control_.split(0)) {}

void GroupGuard::run_or_throw(const std::function<void()>& work) {
  const auto error =
      run(work, [](const std::string& message) { fmt::print(stderr, "phaseline: {}\n", message); });
  if (error) throw Error("{}", *error);
}

std::optional<std::string> GroupGuard::run(
    const std::function<void()>& work, const std::function<void(const std::string&)>& stranded) {
  std::optional<std::string> error;
  try {
    work();
  } catch (const Stopped&) {
    throw;
  } catch (const std::bad_alloc&) {
    error = "out of memory";
  } catch (const std::exception& thrown) {
    error = thrown.what();
  }
  if (control_.size() == 1) return error;

  int failures = error ? 1 : 0;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallreduce(MPI_IN_PLACE, &failures, 1, MPI_INT, MPI_SUM, control_.handle(), &request);
  constexpr double patience = 5;
  const Stopwatch clock;
  for (int arrived = 0; error && arrived == 0;) {
    if (clock.seconds() > patience) {
      stranded(fmt::format("rank {}: {}", Communicator::world().rank(), *error));
      MPI_Abort(MPI_COMM_WORLD, 1);
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    MPI_Test(&request, &arrived, MPI_STATUS_IGNORE);
  }
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  if (failures == 0) return std::nullopt;

  working_ = control_.split(0);
  std::string first;
  for (const std::string& text : control_.gather(error.value_or(""))) {
    if (first.empty()) first = text;
  }
  return control_.broadcast(first);
}

}  // namespace phaseline
