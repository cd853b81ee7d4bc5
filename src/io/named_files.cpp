#include "io/named_files.hpp"

#include <xxhash.h>

#include <boost/program_options/parsers.hpp>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "core/errors.hpp"
#include "io/checksum.hpp"

namespace phaseline {
namespace {

namespace fs = std::filesystem;

XXH64_hash_t hash_contents(const fs::path& path) {
  if (std::error_code failure; !is_regular_file(path, failure)) {
    throw InputError("cannot read it: {}", failure ? failure.message() : "it is not a file");
  }
  // Every point that a rank turns to asks again.
  thread_local std::map<fs::path, std::pair<fs::file_time_type, XXH64_hash_t>> known;
  auto& [written, hash] = known[path];
  if (written == last_write_time(path) && hash != 0) return hash;
  std::ifstream file(path, std::ios::binary);
  std::vector<char> block(1 << 18);
  XXH64_hash_t chained = 1;
  while (file.read(block.data(), std::ssize(block)).gcount() > 0) {
    chained = XXH3_64bits_withSeed(block.data(), file.gcount(), chained);
  }
  if (!file.eof()) throw InputError("cannot read it: {}", std::strerror(errno));
  written = last_write_time(path);
  return hash = chained;
}

std::string hash_named_files(const Settings& settings, const std::string& key) {
  std::vector<XXH64_hash_t> hashes;
  if (!settings.has(folder_key(key))) {
    hashes.push_back(hash_contents(settings.text(key)));
  } else {
    const std::vector<std::string> words = command_words(settings.text(key));
    // A linked program is an interpreter, which can be upgraded and differs between machines.
    for (const std::string& word : words) {
      const fs::path path = fs::path(settings.text(folder_key(key))) / word;
      if (std::error_code absent;
          is_regular_file(path, absent) && !(&word == words.data() && is_symlink(path))) {
        hashes.push_back(hash_contents(path));
      }
    }
  }
  return fmt::format("{:016x}", XXH3_64bits(hashes.data(), sizeof(XXH64_hash_t) * hashes.size()));
}

}  // namespace

std::vector<std::string> file_keys(const Settings& settings) {
  std::vector<std::string> keys;
  for (const auto& [key, value] : settings.values()) {
    if (key.ends_with(checksum_key(""))) keys.push_back(key.substr(0, key.rfind('_')));
  }
  return keys;
}

std::vector<std::string> command_words(const std::string& command) {
  return boost::program_options::split_unix(command);
}

std::string checksum(const Settings& settings, const std::string& key) {
  std::string hash = hash_named_files(settings, key);
  if (!settings.has(folder_key(key))) verify_file(settings.text(key));
  return hash;
}

const std::string& check_unchanged(const Settings& settings, const std::string& key) {
  const std::string& named = settings.text(key);
  try {
    if (hash_named_files(settings, key) == settings.text(checksum_key(key))) {
      // `checksum` verified these contents, on the rank that read the input.
      if (!settings.has(folder_key(key))) mark_verified(named);
      return named;
    }
  } catch (const InputError& error) {
    throw InputError("{} = {}: {}", key, named, error.what());
  }
  throw InputError("{} = {}: its contents have changed since the study began", key, named);
}

}  // namespace phaseline
