#include "core/communicator.hpp"

#include <numeric>

#include "core/errors.hpp"

namespace phaseline {

Communicator::Communicator(std::shared_ptr<MPI_Comm> handle) : handle_(std::move(handle)) {
  if (*handle_ == MPI_COMM_SELF) return;  // commands that only read results do not start MPI
  MPI_Comm_rank(*handle_, &rank_);
  MPI_Comm_size(*handle_, &size_);
}

Communicator Communicator::world() {
  return Communicator(std::make_shared<MPI_Comm>(MPI_COMM_WORLD));
}

Communicator Communicator::self() {
  return Communicator(std::make_shared<MPI_Comm>(MPI_COMM_SELF));
}

Communicator Communicator::own(MPI_Comm handle) {
  return Communicator({new MPI_Comm(handle), [](MPI_Comm* owned) {
                         MPI_Comm_free(owned);
                         delete owned;
                       }});
}

Communicator Communicator::split(int colour) const {
  MPI_Comm part = MPI_COMM_NULL;
  MPI_Comm_split(handle(), colour, rank_, &part);
  return own(part);
}

Communicator Communicator::node() const {
  MPI_Comm part = MPI_COMM_NULL;
  MPI_Comm_split_type(handle(), MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &part);
  return own(part);
}

void Communicator::barrier() const { MPI_Barrier(handle()); }

void Communicator::sum(std::span<double> values) const {
  if (size_ == 1) return;
  MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_DOUBLE, MPI_SUM,
                handle());
}

void Communicator::sum(std::span<float> values) const {
  if (size_ == 1) return;
  MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_FLOAT, MPI_SUM,
                handle());
}

double Communicator::sum(double value) const {
  sum(std::span(&value, 1));
  return value;
}

void Communicator::sum_on(int owner, std::span<double> values) const {
  if (size_ == 1) return;
  MPI_Reduce(rank_ == owner ? MPI_IN_PLACE : values.data(), values.data(),
             static_cast<int>(values.size()), MPI_DOUBLE, MPI_SUM, owner, handle());
}

void Communicator::broadcast_from(int owner, std::span<double> values) const {
  if (size_ == 1) return;
  MPI_Bcast(values.data(), static_cast<int>(values.size()), MPI_DOUBLE, owner, handle());
}

double Communicator::max(double value) const {
  if (size_ > 1) MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, handle());
  return value;
}

std::vector<Index> Communicator::all_gather(Index value) const {
  std::vector<Index> values(size_);
  MPI_Allgather(&value, 1, MPI_INT64_T, values.data(), 1, MPI_INT64_T, handle());
  return values;
}

std::vector<double> Communicator::all_gather(std::span<const double> values) const {
  if (size_ == 1) return {values.begin(), values.end()};
  const std::vector<Index> counts = all_gather(std::ssize(values));
  const std::vector<int> lengths(counts.begin(), counts.end());
  std::vector<int> offsets(size_);
  std::exclusive_scan(lengths.begin(), lengths.end(), offsets.begin(), 0);
  std::vector<double> joined(offsets.back() + lengths.back());
  MPI_Allgatherv(values.data(), lengths[rank_], MPI_DOUBLE, joined.data(), lengths.data(),
                 offsets.data(), MPI_DOUBLE, handle());
  return joined;
}

std::string Communicator::broadcast(std::string text) const {
  if (size_ == 1) return text;
  int length = static_cast<int>(text.size());
  MPI_Bcast(&length, 1, MPI_INT, 0, handle());
  text.resize(length);
  MPI_Bcast(text.data(), length, MPI_CHAR, 0, handle());
  return text;
}

std::vector<std::string> Communicator::gather(const std::string& text) const {
  const int length = static_cast<int>(text.size());
  std::vector<int> lengths(size_);
  MPI_Gather(&length, 1, MPI_INT, lengths.data(), 1, MPI_INT, 0, handle());
  std::vector<int> offsets(size_);
  std::exclusive_scan(lengths.begin(), lengths.end(), offsets.begin(), 0);
  std::string joined(offsets.back() + lengths.back(), '\0');
  MPI_Gatherv(text.data(), length, MPI_CHAR, joined.data(), lengths.data(), offsets.data(),
              MPI_CHAR, 0, handle());
  std::vector<std::string> texts;
  for (int rank = 0; is_root() && rank < size_; ++rank) {
    texts.push_back(joined.substr(offsets[rank], lengths[rank]));
  }
  return texts;
}

void Communicator::on_root(const std::function<void()>& work) const {
  constexpr char bad_input = 'i';
  constexpr char other = 'e';
  std::string failure;
  try {
    if (is_root()) work();
  } catch (const InputError& error) {
    failure = fmt::format("{}{}", bad_input, error.what());
  } catch (const std::exception& error) {
    failure = fmt::format("{}{}", other, error.what());
  }
  failure = broadcast(failure);
  if (failure.empty()) return;
  if (failure.front() == bad_input) throw InputError("{}", failure.substr(1));
  throw Error("{}", failure.substr(1));
}

}  // namespace phaseline
