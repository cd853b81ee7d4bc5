#pragma once

#include <mpi.h>

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/index.hpp"

namespace phaseline {

/// A set of ranks. Copies share the handle. All but the accessors are collective.
class Communicator {
 public:
  static Communicator world();
  static Communicator self();

  MPI_Comm handle() const { return *handle_; }
  int rank() const { return rank_; }
  int size() const { return size_; }
  bool is_root() const { return rank_ == 0; }

  /// The ranks that pass the same colour.
  Communicator split(int colour) const;
  /// The ranks that share this one's memory.
  Communicator node() const;

  void barrier() const;
  void sum(std::span<double> values) const;
  void sum(std::span<float> values) const;
  double sum(double value) const;
  /// Leaves the sum with `owner` alone.
  void sum_on(int owner, std::span<double> values) const;
  void broadcast_from(int owner, std::span<double> values) const;
  double max(double value) const;
  double min(double value) const { return -max(-value); }
  /// Every rank's value, in rank order.
  std::vector<Index> all_gather(Index value) const;
  /// Every rank's values, joined in rank order.
  std::vector<double> all_gather(std::span<const double> values) const;
  /// The root's text.
  std::string broadcast(std::string text) const;
  /// Every rank's text on the root, and nothing elsewhere.
  std::vector<std::string> gather(const std::string& text) const;

  /// Runs `work` on the root. If that throws, every rank throws the same kind of error.
  void on_root(const std::function<void()>& work) const;

 private:
  explicit Communicator(std::shared_ptr<MPI_Comm> handle);
  static Communicator own(MPI_Comm handle);

  std::shared_ptr<MPI_Comm> handle_;
  int rank_ = 0;
  int size_ = 1;
};

}  // namespace phaseline
