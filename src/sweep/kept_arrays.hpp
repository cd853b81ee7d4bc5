#pragma once

#include <stdexcept>

#include "io/hdf5.hpp"
#include "sweep/ledger.hpp"

// The traces and images of trials, under /arrays in results and checkpoints. They stay in memory
// only until their first checkpoint. From then on the ledger holds their locations, and a merge
// copies them from file to file in blocks.
namespace phaseline {

struct ArraySource {
  std::filesystem::path path;
  /// The locations are valid only while the file has this hash.
  std::uint64_t hash;
};

/// A source was replaced or removed after its locations were read, as by a job that still runs.
class SourceChangedError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Writes the arrays of these trials, whose rows in /trials are in the order of `stretches`.
void write_kept_arrays(const hdf5::File& file, const Ledger& ledger,
                       const std::vector<Stretch>& stretches);

/// Returns the size of those arrays of these trials that no file holds yet.
Index count_array_bytes_in_memory(const Ledger& ledger, const std::vector<Stretch>& stretches);

/// Points the trials at `source`, which `write_kept_arrays` filled for the same `stretches`.
void relocate_kept_arrays(Ledger& ledger, const std::vector<Stretch>& stretches,
                          ArraySource source);

/// Returns the locations in `file`, which was opened from `path`, by row in /trials.
std::map<Index, ArrayLocation> read_array_locations(const hdf5::File& file,
                                                    const std::filesystem::path& path);

}  // namespace phaseline
