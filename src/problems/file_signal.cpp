#include <fmt/ranges.h>
#include <cmath>

#include "core/dense.hpp"
#include "core/permutation.hpp"

#include "io/stored_array.hpp"
#include "problems/row_file.hpp"
#include "problems/signal.hpp"

namespace phaseline {
namespace {

Settings signal_facts(const Settings& files) {
  const StoredArray stored(files.text("signal.path"), "x");
  double radius = 0;
  double least = 0;
  double largest = 0;
  Index sparsity = 0;
  stored.scan([&](std::span<const double> row) {
    radius = std::max(radius, view(row).stableNorm());
    least = std::min(least, view(row).minCoeff());
    largest = std::max(largest, view(row).maxCoeff());
    with_entry_type(stored.field(), [&]<class Entry>(Entry) {
      sparsity = std::max(sparsity,
                          stored.columns() - std::ranges::count(as_entries<Entry>(row), Entry{}));
    });
  });
  Settings facts;
  facts.set("problem.N", stored.columns());
  if (const std::span sides = std::span(stored.shape()).subspan(1);
      sides.size() == 2 || sides.size() == 3)
    facts.set("problem.shape", fmt::to_string(fmt::join(sides, "x")));
  facts.set("signal.count", stored.rows());
  facts.set("signal.complex", stored.field() == Field::complex ? "true" : "false");
  facts.set("signal.has_negatives",
            least < 0 || stored.field() == Field::complex ? "true" : "false");
  facts.set("signal.largest", largest);
  facts.set("signal.sparsity", sparsity);
  // Rounded up, since the last bits depend on the processor, and this identifies a point.
  facts.set("signal.radius", std::stod(fmt::format("{:.7g}", radius * (1 + 1e-6))));
  return facts;
}

class FileSignal : public Signal {
 public:
  explicit FileSignal(const Settings& settings)
      : settings_(settings),
        rows_(settings, "signal",
              static_cast<Index>(settings.real_or("problem.N", 0)) *
                  (settings.is_on("signal.complex") ? 2 : 1)) {
    if (settings.flag("signal.nonnegative") && settings.flag("signal.has_negatives")) {
      throw SettingError("signal.nonnegative", "{} has negative or complex entries",
                         settings.text("signal.path"));
    }
  }

  SignalSet set() const override {
    const bool complex = settings_.flag("signal.complex");
    return {.hull = {settings_.real("problem.N"), settings_.real("signal.sparsity"),
                     settings_.real("signal.radius"), complex ? 2.0 : 1.0},
            .coefficients = complex ? Coefficients::complex : Coefficients::real,
            .listed = rows_.count()};
  }

  Vector draw(const Space& space, const Stream& /*random*/, Index trial) const override {
    Vector x(space);
    std::ranges::copy(rows_.read(trial % rows_.count(), space.local), x.local().begin());
    return x;
  }

  void sample(const Stream& random, Range members, std::span<double> out) const override {
    rows_.copy_rows(rows_.choose(random, members), out);
  }

  void sample_distinct(const Stream& random, Range members, std::span<double> out) const override {
    std::vector<std::uint32_t> rows(members.count);
    Permutation(rows_.count(), random).positions(members.first, rows);
    rows_.copy_rows(rows, out);
  }

  const RowFile* get_row_file() const override { return &rows_; }
  double sampling_bytes() const override { return rows_.bytes(); }

 private:
  Settings settings_;
  RowFile rows_;
};

Component<Signal> rows_signal(std::string name, std::string summary, std::vector<Key> keys) {
  keys.push_back(
      Key::flag("nonnegative", "false", "Lets solvers assume that no entry is negative."));
  return {{.name = std::move(name),
           .summary = std::move(summary),
           .keys = std::move(keys),
           .facts = signal_facts},
          construct<FileSignal>};
}

}  // namespace

Component<Signal> dataset_signal() {
  return rows_signal("dataset",
                     "The same, split into rows for training, for validation and for tests.",
                     RowFile::split_keys());
}

Component<Signal> file_signal() {
  return rows_signal("file",
                     "Your own signals or point cloud, one in each row. Trials take them in turn. "
                     "It sets N, and images their shape.",
                     {RowFile::path_key()});
}

}  // namespace phaseline
