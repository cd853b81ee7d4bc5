#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace phaseline {

/// Where a study's files are: the result, and beside it a folder of checkpoints that exists only
/// while there is work that the result lacks.
class StorePaths {
 public:
  explicit StorePaths(const std::filesystem::path& output);

  const std::filesystem::path& result() const { return result_; }
  std::filesystem::path folder() const { return result_.string() + ".checkpoints"; }
  std::filesystem::path lock() const { return folder() / "lock"; }
  std::filesystem::path states() const { return folder() / "trials"; }
  /// Sorted by name.
  std::vector<std::filesystem::path> checkpoints() const;

 private:
  std::filesystem::path result_;
};

/// Makes the folder of an output that can be made again. Throws InputError if it cannot be written,
/// or if it holds a file of another `format`.
void prepare_output(const std::filesystem::path& output, const std::string& format);

}  // namespace phaseline
