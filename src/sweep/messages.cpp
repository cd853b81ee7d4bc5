#include "sweep/messages.hpp"

#include <cstring>
#include <thread>

namespace phaseline {
namespace {

/// One function for each type lists its fields, for an Archive that either packs or unpacks.
template <class Archive, class T>
void transfer(Archive& archive, T& value) {
  using Plain = std::remove_const_t<T>;
  if constexpr (std::is_trivially_copyable_v<Plain>) {
    archive.bytes(&value, sizeof value);
  } else if constexpr (std::is_same_v<Plain, Assignment::Task>) {
    archive.fields(value.stretch, value.members);
  } else if constexpr (std::is_same_v<Plain, Assignment::Member>) {
    archive.fields(value.point, value.settings);
  } else if constexpr (std::is_same_v<Plain, Assignment>) {
    archive.fields(value.tasks, value.seconds_allowed);
  } else if constexpr (std::is_same_v<Plain, Record>) {
    archive.fields(value.status, value.values, value.seconds, value.message, value.trace,
                   value.images);
  } else if constexpr (std::is_same_v<Plain, Image>) {
    archive.fields(value.name, value.pixels);
  } else if constexpr (std::is_same_v<Plain, Report>) {
    archive.fields(value.records, value.stopping, value.stranded_in, value.is_partial,
                   value.solver_sources);
  } else {
    std::size_t size = value.size();
    archive.fields(size);
    if constexpr (!std::is_const_v<T>) value.resize(size);
    using Element = typename Plain::value_type;
    if constexpr (std::is_arithmetic_v<Element>) {
      if (size > 0) archive.bytes(value.data(), size * sizeof(Element));
    } else {
      for (auto& element : value) transfer(archive, element);
    }
  }
}

struct Packer {
  std::string out;

  void bytes(const void* data, std::size_t size) {
    out.append(static_cast<const char*>(data), size);
  }
  void fields(const auto&... values) { (transfer(*this, values), ...); }
};

struct Unpacker {
  std::string_view in;

  void bytes(void* data, std::size_t size) {
    std::memcpy(data, in.data(), size);
    in.remove_prefix(size);
  }
  void fields(auto&... values) { (transfer(*this, values), ...); }
};

template <class T>
std::string pack(const T& value) {
  Packer packer;
  packer.fields(value);
  return packer.out;
}

template <class T>
T unpack(std::string_view bytes) {
  T value;
  Unpacker{bytes}.fields(value);
  return value;
}

void finish(MPI_Request& request) {
  for (int done = 0;; std::this_thread::sleep_for(std::chrono::microseconds(20))) {
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    if (done != 0) return;
  }
}

}  // namespace

std::string encode(const Assignment& assignment) { return pack(assignment); }
std::string encode(const Report& report) { return pack(report); }
Assignment decode_assignment(std::string_view bytes) { return unpack<Assignment>(bytes); }
Report decode_report(std::string_view bytes) { return unpack<Report>(bytes); }

void send(const Communicator& ranks, int receiver, Channel channel, const std::string& bytes) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Isend(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, receiver,
            static_cast<int>(channel), ranks.handle(), &request);
  finish(request);
}

std::optional<Message> try_receive(const Communicator& ranks, Channel channel) {
  MPI_Message matched = MPI_MESSAGE_NULL;
  MPI_Status status;
  int found = 0;
  // Open MPI's first probe may only make progress, and find the message on the second.
  for (int attempt = 0; attempt < 2 && found == 0; ++attempt) {
    MPI_Improbe(MPI_ANY_SOURCE, static_cast<int>(channel), ranks.handle(), &found, &matched,
                &status);
  }
  if (found == 0) return std::nullopt;
  int length = 0;
  MPI_Get_count(&status, MPI_BYTE, &length);
  Message message{status.MPI_SOURCE, std::string(length, '\0')};
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Imrecv(message.bytes.data(), length, MPI_BYTE, &matched, &request);
  finish(request);
  return message;
}

}  // namespace phaseline
