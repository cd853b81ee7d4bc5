#pragma once

#include "io/hdf5.hpp"
#include "sweep/ledger.hpp"
#include "sweep/summary.hpp"

// The layout of results and checkpoints; see docs/result-format.md. A checkpoint is a result cut
// down to some trials and their points' settings, so one reader serves both.
namespace phaseline {

inline constexpr Index format_version = 1;

/// About the same in memory and in a file.
inline double bytes_per_trial(const std::vector<Quantity>& quantities) {
  return sizeof(double) * static_cast<double>(quantities.size() + 3);
}

void write_result(const hdf5::File& file, const Ledger& ledger, const Summary& summary);
void write_checkpoint(const hdf5::File& file, const Ledger& ledger,
                      const std::vector<Stretch>& stretches);

/// Opens a result or a checkpoint. Throws Error for any other file.
class ResultReader {
 public:
  explicit ResultReader(const std::filesystem::path& path);

  const hdf5::File& file() const { return file_; }
  std::vector<Settings> points() const;
  /// Adds its points and trials, and the locations of their arrays. A crash never replaces another
  /// record.
  void read_into(Ledger& ledger) const;

  Index rows() const { return file_.dataset("/trials/trial").size(); }
  /// One cell of /trials.
  double cell(const std::string& column, Index row) const;

 private:
  /// Returns their places.
  std::vector<Index> add_points(Ledger& ledger) const;

  std::filesystem::path path_;
  hdf5::File file_;
};

}  // namespace phaseline
