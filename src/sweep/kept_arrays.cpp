#include "sweep/kept_arrays.hpp"

#include <cmath>

namespace phaseline {
namespace {

using hdf5::ColumnWriter;

constexpr const char* trace_rows_path = "/arrays/error_trace/row";
constexpr const char* trace_errors_path = "/arrays/error_trace/error";
constexpr const char* pixels_path = "/arrays/pixels";

/// Returns null if the trial has no entry.
template <class T>
const T* find_for_trial(const std::map<Index, T>& by_trial, Index trial) {
  const auto entry = by_trial.find(trial);
  return entry == by_trial.end() ? nullptr : &entry->second;
}

/// The lengths of the datasets under /arrays.
struct ArrayTotals {
  Index trace_rows = 0;
  Index pixels = 0;

  /// Returns the location of the trial's arrays after all earlier ones, without a source.
  ArrayLocation allocate(const Trials& trials, Index trial) {
    ArrayLocation target;
    if (const ArrayLocation* stored = find_for_trial(trials.array_locations(), trial)) {
      target = {nullptr, stored->trace, stored->images};
    }
    if (const auto* trace = find_for_trial(trials.traces(), trial))
      target.trace.count = std::ssize(*trace);
    if (const auto* images = find_for_trial(trials.images(), trial)) {
      for (const Image& image : *images)
        target.images.emplace_back(image.name, Range{0, std::ssize(image.pixels)});
    }
    target.trace.first = std::exchange(trace_rows, trace_rows + target.trace.count);
    for (auto& [name, range] : target.images)
      range.first = std::exchange(pixels, pixels + range.count);
    return target;
  }
};

/// Calls `visit(point, trial, row, target)` for each trial that keeps arrays, where `target` is
/// their location in a file of these `stretches`.
template <class Visitor>
ArrayTotals for_each_target(const Ledger& ledger, const std::vector<Stretch>& stretches,
                            Visitor visit) {
  ArrayTotals totals;
  Index next_row = 0;
  for (const Stretch& stretch : stretches) {
    const Trials& trials = ledger[stretch.point].trials;
    const Index first_row = std::exchange(next_row, next_row + stretch.trials.count);
    if (trials.array_locations().empty() && trials.traces().empty() && trials.images().empty())
      continue;
    for (Index offset = 0; offset < stretch.trials.count; ++offset) {
      const Index trial = stretch.trials.first + offset;
      ArrayLocation target = totals.allocate(trials, trial);
      if (target.trace.count > 0 || !target.images.empty())
        visit(stretch.point, trial, first_row + offset, std::move(target));
    }
  }
  return totals;
}

hdf5::File open_source(const ArraySource& source) {
  try {
    hdf5::File file = hdf5::File::open(source.path);
    if (file.get_hash() == source.hash) return file;
  } catch (const Error& error) {
    if (exists(source.path))
      throw Error("cannot copy the arrays in {}: {}", source.path.string(), error.what());
  }
  throw SourceChangedError(fmt::format(
      "{} was replaced or removed before its kept arrays were copied", source.path.string()));
}

/// Fills one dataset from memory and from the dataset of the same path in other files.
class DatasetCopier {
 public:
  DatasetCopier(const hdf5::File& file, const char* path, hdf5::Element element, Index size)
      : path_(path), writer_(file.create_dataset(path, element, {size})) {}

  void write(const auto& values, Index target_first) {
    writer_.seek(target_first);
    for (const double value : values) writer_.append(value);
  }

  /// Defers the copy, so that each source is opened once and adjacent ranges are read together.
  void add_copy(const ArraySource& source, Range range, Index target_first) {
    std::vector<Copy>& copies = copies_[&source];
    if (!copies.empty() && copies.back().range.end() == range.first &&
        copies.back().target_first + copies.back().range.count == target_first) {
      copies.back().range.count += range.count;
    } else {
      copies.push_back({range, target_first});
    }
  }

  void finish() {
    for (const auto& [source, copies] : copies_) {
      const hdf5::File file = open_source(*source);
      const hdf5::Dataset dataset = file.dataset(path_);
      for (const auto& [range, target_first] : copies) {
        for (Index offset = 0; offset < range.count; offset += ColumnWriter::block_rows) {
          const Index count = std::min(ColumnWriter::block_rows, range.count - offset);
          write(dataset.read({{range.first + offset, count}}), target_first + offset);
        }
      }
    }
    writer_.flush();
  }

 private:
  struct Copy {
    Range range;
    Index target_first;
  };

  const char* path_;
  ColumnWriter writer_;
  std::map<const ArraySource*, std::vector<Copy>> copies_;
};

void write_traces(const hdf5::File& file, const Ledger& ledger,
                  const std::vector<Stretch>& stretches, Index row_count) {
  file.create_group("/arrays/error_trace");
  ColumnWriter rows(file.create_dataset(trace_rows_path, hdf5::Element::integer, {row_count}));
  ColumnWriter iterations(
      file.create_dataset("/arrays/error_trace/iteration", hdf5::Element::integer, {row_count}));
  DatasetCopier errors(file, trace_errors_path, hdf5::Element::real, row_count);
  const auto write_trace = [&](Index point, Index trial, Index row, const ArrayLocation& target) {
    if (target.trace.count == 0) return;
    for (Index iteration = 1; iteration <= target.trace.count; ++iteration) {
      rows.append(static_cast<double>(row));
      iterations.append(static_cast<double>(iteration));
    }
    const Trials& trials = ledger[point].trials;
    if (const ArrayLocation* stored = find_for_trial(trials.array_locations(), trial)) {
      errors.add_copy(*stored->source, stored->trace, target.trace.first);
    } else {
      errors.write(trials.traces().at(trial), target.trace.first);
    }
  };
  for_each_target(ledger, stretches, write_trace);
  rows.flush();
  iterations.flush();
  errors.finish();
}

void write_images(const hdf5::File& file, const Ledger& ledger,
                  const std::vector<Stretch>& stretches, Index pixel_count) {
  Table table;
  DatasetCopier pixels(file, pixels_path, hdf5::Element::single, pixel_count);
  const auto write_trial = [&](Index point, Index trial, Index row, const ArrayLocation& target) {
    const Trials& trials = ledger[point].trials;
    const ArrayLocation* stored = find_for_trial(trials.array_locations(), trial);
    for (std::size_t index = 0; index < target.images.size(); ++index) {
      const auto& [name, range] = target.images[index];
      table.add({{"row", row}, {"name", name}, {"first", range.first}, {"count", range.count}});
      if (stored != nullptr) {
        pixels.add_copy(*stored->source, stored->images[index].second, range.first);
      } else {
        pixels.write(trials.images().at(trial)[index].pixels, range.first);
      }
    }
  };
  for_each_target(ledger, stretches, write_trial);
  pixels.finish();
  file.write_table("/arrays/images", table);
}

void read_trace_locations(const hdf5::File& file, std::map<Index, ArrayLocation>& by_row) {
  const hdf5::Dataset rows = file.dataset(trace_rows_path);
  const Index row_count = rows.size();
  if (file.dataset(trace_errors_path).size() != row_count)
    throw Error("the columns of /arrays/error_trace differ in length");
  Range* trace = nullptr;
  double current_row = -1;
  for (Index first = 0; first < row_count; first += ColumnWriter::block_rows) {
    const Range block{first, std::min(ColumnWriter::block_rows, row_count - first)};
    for (Index index = first; const double row : rows.read({block})) {
      if (trace == nullptr || row != current_row) {
        if (!(row > current_row)) throw Error("{} is damaged: it is not sorted", trace_rows_path);
        current_row = row;
        trace = &by_row[std::llround(row)].trace;
        trace->first = index;
      }
      ++trace->count;
      ++index;
    }
  }
}

void read_image_locations(const hdf5::File& file, std::map<Index, ArrayLocation>& by_row) {
  const std::vector<std::string> names = file.read_texts("/arrays/images/name");
  const std::vector<double> counts = file.read("/arrays/images/count");
  const Index pixel_count = file.dataset(pixels_path).size();
  Range range;
  for (std::size_t index = 0; const double row : file.read("/arrays/images/row")) {
    range = {range.end(), std::llround(counts.at(index))};
    if (range.count < 0 || range.end() > pixel_count) throw Error("/arrays/images is damaged");
    by_row[std::llround(row)].images.emplace_back(names.at(index++), range);
  }
}

}  // namespace

void write_kept_arrays(const hdf5::File& file, const Ledger& ledger,
                       const std::vector<Stretch>& stretches) {
  const ArrayTotals totals = for_each_target(ledger, stretches, [](auto&&...) {});
  if (totals.trace_rows > 0) write_traces(file, ledger, stretches, totals.trace_rows);
  if (totals.pixels > 0) write_images(file, ledger, stretches, totals.pixels);
}

Index count_array_bytes_in_memory(const Ledger& ledger, const std::vector<Stretch>& stretches) {
  Index bytes = 0;
  for_each_target(ledger, stretches,
                  [&](Index point, Index trial, Index, const ArrayLocation& target) {
                    if (ledger[point].trials.array_locations().contains(trial)) return;
                    bytes += target.trace.count * Index{sizeof(double)};
                    for (const auto& [name, range] : target.images)
                      bytes += range.count * Index{sizeof(float)};
                  });
  return bytes;
}

void relocate_kept_arrays(Ledger& ledger, const std::vector<Stretch>& stretches,
                          ArraySource source) {
  const auto shared = std::make_shared<const ArraySource>(std::move(source));
  for_each_target(ledger, stretches, [&](Index point, Index trial, Index, ArrayLocation target) {
    target.source = shared;
    ledger[point].trials.set_array_location(trial, std::move(target));
  });
}

std::map<Index, ArrayLocation> read_array_locations(const hdf5::File& file,
                                                    const std::filesystem::path& path) {
  std::map<Index, ArrayLocation> by_row;
  if (file.has("/arrays/error_trace")) read_trace_locations(file, by_row);
  if (file.has("/arrays/images")) read_image_locations(file, by_row);
  const auto source = std::make_shared<const ArraySource>(ArraySource{path, file.get_hash()});
  for (auto& [row, location] : by_row) location.source = source;
  return by_row;
}

}  // namespace phaseline
