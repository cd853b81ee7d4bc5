#include "sweep/result_file.hpp"

#include <cmath>
#include <numeric>

#include "core/memory.hpp"
#include "core/version.hpp"
#include "sweep/kept_arrays.hpp"

namespace phaseline {
namespace {

using hdf5::Element;

constexpr Index block_rows = hdf5::ColumnWriter::block_rows;
constexpr Index largest_trial = 10'000'000'000;

/// `cells(point)` gives the function from its trials to their cells.
template <class Cell>
void write_column(const hdf5::File& file, const std::string& name, Element element,
                  const std::vector<Stretch>& stretches, Cell cells) {
  hdf5::ColumnWriter column(
      file.create_dataset("/trials/" + name, element, {trial_count(stretches)}));
  for (const auto& [point, trials, position] : stretches) {
    const auto value = cells(point);
    for (Index trial = trials.first; trial < trials.end(); ++trial) {
      const auto cell = static_cast<double>(value(trial));
      column.append(element != Element::real && std::isnan(cell) ? -1 : cell);
    }
  }
  column.flush();
}

auto cells_of(const double* column) {
  return [column](Index trial) { return column != nullptr ? column[trial] : std::nan(""); };
}

Element element_of(Quantity::Type type) {
  if (type == Quantity::Type::real) return Element::real;
  return type == Quantity::Type::integer ? Element::integer : Element::flag;
}

/// `row_of` gives each point's row in /points.
void write_trials(const hdf5::File& file, const Ledger& ledger,
                  const std::vector<Stretch>& stretches, const std::vector<Index>& row_of) {
  file.create_group("/trials");
  write_column(file, "point", Element::integer, stretches,
               [&](Index point) { return [row = row_of[point]](Index) { return row; }; });
  write_column(file, "trial", Element::integer, stretches, [](Index) { return std::identity(); });

  std::vector<std::int8_t> codes;
  Table messages;
  for (const auto& [point, range, position] : stretches) {
    const Trials& trials = ledger[point].trials;
    for (Index trial = range.first; trial < range.end(); ++trial) {
      if (const auto message = trials.messages().find(trial); message != trials.messages().end())
        messages.add({{"row", std::ssize(codes)}, {"text", message->second}});
      codes.push_back(static_cast<std::int8_t>(trials.status()[trial]));
    }
  }
  file.write_categories("/trials/status", status_names, codes);
  if (messages.rows() > 0) file.write_table("/messages", messages);
  write_kept_arrays(file, ledger, stretches);

  write_column(file, "seconds", Element::real, stretches,
               [&](Index point) { return cells_of(ledger[point].trials.seconds().data()); });
  for (std::size_t i = 0; i < ledger.quantities().size(); ++i) {
    const Quantity& quantity = ledger.quantities()[i];
    write_column(file, quantity.name, element_of(quantity.type), stretches, [&](Index place) {
      const Ledger::Point& point = ledger[place];
      const std::size_t own = std::ranges::find(point.columns, i) - point.columns.begin();
      return cells_of(own < point.columns.size() ? point.trials.values(own).data() : nullptr);
    });
  }
}

void write_header(const hdf5::File& file, const std::string& kind, const Ledger& ledger) {
  file.set_attribute("format", kind);
  file.set_attribute("format_version", format_version);
  file.set_attribute("code_version", code_version());
  file.set_attribute("experiment", ledger[0].settings.at("experiment"));
  ledger.solver_sources.write(file);
}

void make_room(Trials& trials, Index count, const std::vector<Quantity>& quantities) {
  const double bytes = static_cast<double>(count - trials.size()) * bytes_per_trial(quantities);
  if (bytes > gibibyte && bytes > available_memory())
    throw Error(
        "its {} trials at one point need {}, so it is damaged or too large for this machine", count,
        format_bytes(bytes));
  trials.extend(count);
}

std::map<Index, std::string> read_messages(const hdf5::File& file) {
  std::map<Index, std::string> messages;
  if (!file.has("/messages")) return messages;
  const std::vector<double> rows = file.read("/messages/row");
  const std::vector<std::string> texts = file.read_texts("/messages/text");
  for (std::size_t i = 0; i < rows.size(); ++i) messages[std::llround(rows[i])] = texts.at(i);
  return messages;
}

/// Empty if there is nothing for the row.
template <class T>
T take(std::map<Index, T>& by_row, Index row) {
  auto found = by_row.extract(row);
  return found ? std::move(found.mapped()) : T();
}

/// A quantity that release 0.1.0 did not measure may be absent, and is then NaN. The absence of any
/// other is damage.
std::vector<double> read_quantity(const hdf5::File& file, const std::string& name, Range rows) {
  const bool is_optional = name == "training_pairs" || name == "validation_pairs";
  return is_optional && !file.has("/trials/" + name) ? std::vector<double>(rows.count, std::nan(""))
                                                     : file.dataset("/trials/" + name).read({rows});
}

Index checked_index(double stored, Index count) {
  if (!(stored >= 0 && stored < static_cast<double>(count))) throw Error("/trials is damaged");
  return static_cast<Index>(stored);
}

}  // namespace

void write_result(const hdf5::File& file, const Ledger& ledger, const Summary& summary) {
  write_header(file, "phaseline result", ledger);
  file.set_attribute("complete", Index{ledger.outstanding().empty() ? 1 : 0});
  file.write_table("/points", summary.points);
  std::vector<Index> row_of(ledger.size());
  for (Index row = 0; const Index point : ledger.in_order()) row_of[point] = row++;
  write_trials(file, ledger, ledger.finished(), row_of);
  for (const auto& [name, table] : summary.theory) file.write_table("/theory/" + name, table);
}

void write_checkpoint(const hdf5::File& file, const Ledger& ledger,
                      const std::vector<Stretch>& stretches) {
  write_header(file, "phaseline checkpoint", ledger);
  Table points;
  std::vector<Index> row_of(ledger.size(), -1);
  for (const Stretch& stretch : stretches) {
    if (row_of[stretch.point] >= 0) continue;
    row_of[stretch.point] = points.rows();
    const Ledger::Point& point = ledger[stretch.point];
    points.add({{"trials_planned", point.planned}, {"settings", point.settings.serialize()}});
  }
  file.write_table("/points", points);
  write_trials(file, ledger, stretches, row_of);
}

ResultReader::ResultReader(const std::filesystem::path& path)
    : path_(path), file_(hdf5::File::open(path)) {
  if (!file_.has_attribute("format") || !file_.has("/trials")) {
    throw Error("it is not a Phaseline result");
  }
  if (const Index version = file_.integer_attribute("format_version"); version > format_version) {
    throw Error("it has format version {}, and this build reads up to {}", version, format_version);
  }
}

std::vector<Settings> ResultReader::points() const {
  std::vector<Settings> all;
  for (const std::string& text : file_.read_texts("/points/settings")) {
    all.push_back(Settings::parse(text));
  }
  return all;
}

double ResultReader::cell(const std::string& column, Index row) const {
  return read_quantity(file_, column, {row, 1}).front();
}

std::vector<Index> ResultReader::add_points(Ledger& ledger) const {
  std::vector<Index> places;
  const std::vector<double> planned = file_.read("/points/trials_planned");
  for (const Settings& settings : points()) {
    const auto count = std::llround(planned.at(places.size()));
    Ledger::Point& point = ledger[places.emplace_back(ledger.find_or_add(settings))];
    point.planned = std::max<Index>(point.planned, count);
  }
  if (file_.has("/points/share_first")) {
    const std::vector<double> firsts = file_.read("/points/share_first");
    const std::vector<double> counts = file_.read("/points/share_count");
    for (std::size_t i = 0; i < places.size(); ++i)
      ledger[places[i]].share = Range{std::llround(firsts.at(i)), std::llround(counts.at(i))};
  }

  return places;
}

void ResultReader::read_into(Ledger& ledger) const {
  ledger.solver_sources.merge(SolverSources::read(file_));
  const std::vector<Index> places = add_points(ledger);
  std::map<Index, std::string> messages = read_messages(file_);
  std::map<Index, ArrayLocation> locations = read_array_locations(file_, path_);
  const std::vector<Quantity>& quantities = ledger.quantities();
  Record record{Status::ok, {}};
  for (Index first = 0, total = rows(); first < total; first += block_rows) {
    const Range block{first, std::min(block_rows, total - first)};
    const auto read = [&](const std::string& name) {
      return file_.dataset("/trials/" + name).read({block});
    };
    const auto point_rows = read("point");
    const auto numbers = read("trial");
    const auto codes = read("status");
    const auto seconds = read("seconds");
    std::vector<std::vector<double>> values(quantities.size());
    for (Index i = 0; i < block.count; ++i) {
      Ledger::Point& point = ledger[places[checked_index(point_rows[i], std::ssize(places))]];
      const Index trial = checked_index(numbers[i], largest_trial);
      // Trials past the request are left from an input that asked for more.
      if (trial >= point.trials.size())
        make_room(point.trials,
                  trial < point.planned && !point.proposer ? point.planned : trial + trial / 8 + 1,
                  quantities);
      record.status = static_cast<Status>(checked_index(codes[i], status_names.size()));
      if (record.status == Status::crashed && point.trials.status()[trial] != Status::pending) {
        continue;
      }
      record.seconds = seconds[i];
      record.values.clear();
      for (const std::size_t column : point.columns) {
        if (values[column].empty())
          values[column] = read_quantity(file_, quantities[column].name, block);
        record.values.push_back(values[column][i]);
      }
      record.message = take(messages, first + i);
      point.trials.set(trial, record);
      if (ArrayLocation location = take(locations, first + i); location.source)
        point.trials.set_array_location(trial, std::move(location));
    }
  }
}

}  // namespace phaseline
