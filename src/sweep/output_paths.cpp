#include "sweep/output_paths.hpp"

#include <unistd.h>

#include <algorithm>

#include "core/errors.hpp"
#include "io/hdf5.hpp"

namespace phaseline {

namespace fs = std::filesystem;

StorePaths::StorePaths(const fs::path& output) : result_(output) {
  std::error_code failure;
  // The result is replaced by a rename, which would cut a link and not follow it.
  while (is_symlink(result_, failure)) {
    const fs::path target =
        weakly_canonical(result_.parent_path() / read_symlink(result_), failure);
    if (failure) throw InputError("cannot follow {}: {}", output.string(), failure.message());
    result_ = target;
  }
  if (!result_.has_filename() || (exists(result_, failure) && !is_regular_file(result_))) {
    throw InputError("{} is not a file; name one such as results/study.h5", output.string());
  }
}

std::vector<fs::path> StorePaths::checkpoints() const {
  std::vector<fs::path> files;
  std::error_code no_folder;
  for (const auto& file : fs::directory_iterator(folder(), no_folder)) {
    if (file.path().extension() == ".h5") files.push_back(file.path());
  }
  std::ranges::sort(files);
  return files;
}

void prepare_output(const fs::path& output, const std::string& format) {
  const fs::path folder = absolute(output).parent_path();
  std::error_code failure;
  create_directories(folder, failure);
  if (failure || access(folder.c_str(), W_OK) != 0) {
    throw InputError("cannot write {}: {}", output.string(),
                     failure ? failure.message() : "its folder is not writable");
  }
  if (!exists(output) || fs::is_empty(output)) return;
  std::string found;
  try {
    found = hdf5::File::open(output).text_attribute("format");
  } catch (const hdf5::InvalidFileError&) {
    found = "foreign";
  } catch (const DamagedFileError& error) {
    throw InputError("{} exists, and {}; remove it, or choose another --output", output.string(),
                     error.what());
  } catch (const Error&) {
    found = "foreign";
  }
  if (found != format) {
    throw InputError("{} exists and is not a {}; choose another --output", output.string(),
                     format.substr(format.find(' ') + 1));
  }
}

}  // namespace phaseline
