#include "experiments/trials.hpp"

#include <algorithm>
#include <limits>

namespace phaseline {

Index Record::count_array_bytes() const {
  std::size_t bytes = trace.size() * sizeof(double);
  for (const Image& image : images) bytes += image.pixels.size() * sizeof(float);
  return static_cast<Index>(bytes);
}

void Trials::extend(Index count) {
  if (count <= size()) return;
  const auto grow = [count](auto& column, auto filler) {
    column.reserve(count);  // exactly, where resize alone would double
    column.resize(count, filler);
  };
  grow(status_, Status::pending);
  grow(seconds_, 0.0);
  for (auto& column : values_) grow(column, 0.0);
}

void Trials::set(Index trial, const Record& record) {
  status_[trial] = record.status;
  seconds_[trial] = record.seconds;
  for (std::size_t i = 0; i < values_.size(); ++i) {
    values_[i][trial] =
        i < record.values.size() ? record.values[i] : std::numeric_limits<double>::quiet_NaN();
  }
  array_locations_.erase(trial);
  if (!record.trace.empty()) traces_[trial] = record.trace;
  if (!record.images.empty()) images_[trial] = record.images;
  if (record.message.empty()) {
    messages_.erase(trial);
  } else {
    messages_[trial] = record.message;
  }
}

void Trials::set_array_location(Index trial, ArrayLocation location) {
  traces_.erase(trial);
  images_.erase(trial);
  array_locations_.insert_or_assign(trial, std::move(location));
}

Record Trials::record(Index trial) const {
  const auto of_trial = [trial]<class T>(const std::map<Index, T>& all) {
    return all.contains(trial) ? all.at(trial) : T();
  };
  Record record{status_[trial],   {}, seconds_[trial], of_trial(messages_), of_trial(traces_),
                of_trial(images_)};
  for (const std::vector<double>& column : values_) record.values.push_back(column[trial]);
  return record;
}

Index Trials::count(Status status) const { return std::ranges::count(status_, status); }

Index Trials::unbroken() const {
  return std::ranges::find(status_, Status::pending) - status_.begin();
}

std::vector<double> Trials::decided(std::size_t quantity) const {
  std::vector<double> chosen;
  chosen.reserve(status_.size());
  for (Index trial = 0; trial < size(); ++trial) {
    if (is_decided(status_[trial])) chosen.push_back(values_[quantity][trial]);
  }
  return chosen;
}

}  // namespace phaseline
