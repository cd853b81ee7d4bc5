#pragma once

#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "core/settings.hpp"

namespace phaseline {
namespace hdf5 {
class File;
}

/// The source files that the external solvers of a study have loaded, with their checksums. They
/// are known only once a solver runs, so a study stores them beside its points' settings.
class SolverSources {
 public:
  /// Encodes the payload of a `source` frame from the solver of `settings`. Encodings can be
  /// concatenated. Throws Error if the payload is malformed.
  static std::string encode_frame(const Settings& settings, std::string_view payload);
  /// Throws InputError if `encoded` has two versions of a module.
  static SolverSources decode(std::string_view encoded);

  /// Returns an empty set if `file` has no such table.
  static SolverSources read(const hdf5::File& file);
  void write(const hdf5::File& file) const;

  /// Throws InputError, and changes nothing, if `other` has another version of a module.
  void merge(const SolverSources& other);
  /// Throws InputError if a file that `solver.command` of `settings` loaded has changed on disk.
  /// A missing file passes: `merge` checks whatever the solver loads instead.
  void validate_files(const Settings& settings) const;
  /// Forgets the modules of installed packages, so that their upgrades are accepted.
  void erase_installed();

 private:
  struct Version {
    /// Relative to the command's directory, or absolute for an installed package.
    std::string path;
    std::string checksum;
  };
  using CommandAndModule = std::pair<std::string, std::string>;

  void validate_checksum(const CommandAndModule& key, const std::string& checksum) const;

  std::map<CommandAndModule, Version> versions_;
};

/// The encoded sources that this thread's trials have used since the caller last cleared it.
std::string& get_unreported_sources();

}  // namespace phaseline
