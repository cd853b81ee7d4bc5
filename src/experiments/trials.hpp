#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/index.hpp"
#include "core/status.hpp"

namespace phaseline {

/// One measured quantity of a trial. A value that a trial lacks is NaN, and -1 once stored whole.
struct Quantity {
  enum class Type : std::uint8_t { real, integer, flag };
  std::string name;
  Type type;

  bool operator==(const Quantity&) const = default;
};

/// Row-major, with the moduli of complex entries.
struct Image {
  std::string name;
  std::vector<float> pixels;
};

/// What one trial measured, in the order of its experiment's quantities.
struct Record {
  Status status;
  std::vector<double> values;
  double seconds = 0;
  /// Why it crashed or stayed undecided, or what an external solver printed.
  std::string message = {};
  /// The error after each iteration, if the study keeps it.
  std::vector<double> trace = {};
  std::vector<Image> images = {};

  /// Returns the size of `trace` and `images` in bytes.
  Index count_array_bytes() const;
};

/// A result or checkpoint that holds kept arrays; see sweep/kept_arrays.hpp.
struct ArraySource;

/// The position of one trial's trace and images in the datasets of `source`.
struct ArrayLocation {
  std::shared_ptr<const ArraySource> source;
  Range trace;
  /// The name of each image, and the range of its pixels.
  std::vector<std::pair<std::string, Range>> images;
};

/// The records of one grid point, by trial number and by column.
class Trials {
 public:
  explicit Trials(std::size_t quantities) : values_(quantities) {}

  /// Makes room for this many, all pending at first.
  void extend(Index count);
  void set(Index trial, const Record& record);
  /// The record includes the trace and the images only while they are in memory.
  Record record(Index trial) const;
  /// Records that a file holds the arrays of `trial`, and frees those in memory.
  void set_array_location(Index trial, ArrayLocation location);

  Index size() const { return std::ssize(status_); }
  Index count(Status status) const;
  Index finished() const { return size() - count(Status::pending); }
  bool is_pending(Index trial) const {
    return trial >= size() || status_[trial] == Status::pending;
  }
  /// How many have finished before the first that has not.
  Index unbroken() const;
  /// Finished, but silent on success.
  Index undecided() const { return count(Status::undecided) + count(Status::crashed); }

  const std::vector<Status>& status() const { return status_; }
  const std::vector<double>& seconds() const { return seconds_; }
  const std::vector<double>& values(std::size_t quantity) const { return values_[quantity]; }
  const std::map<Index, std::string>& messages() const { return messages_; }
  /// The arrays of a trial are either in `traces` and `images`, or at one of `array_locations`.
  const std::map<Index, ArrayLocation>& array_locations() const { return array_locations_; }
  const std::map<Index, std::vector<double>>& traces() const { return traces_; }
  const std::map<Index, std::vector<Image>>& images() const { return images_; }
  /// One quantity over the decided trials.
  std::vector<double> decided(std::size_t quantity) const;

 private:
  std::vector<Status> status_;
  std::vector<double> seconds_;
  std::vector<std::vector<double>> values_;
  std::map<Index, std::string> messages_;
  std::map<Index, std::vector<double>> traces_;
  std::map<Index, std::vector<Image>> images_;
  std::map<Index, ArrayLocation> array_locations_;
};

}  // namespace phaseline
