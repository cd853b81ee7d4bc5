#include "io/solver_sources.hpp"

#include <fmt/ranges.h>

#include <boost/algorithm/string/split.hpp>
#include <boost/crc.hpp>
#include <filesystem>
#include <fstream>

#include "core/errors.hpp"
#include "io/hdf5.hpp"
#include "io/named_files.hpp"

namespace phaseline {
namespace {

constexpr const char* command_key = "solver.command";

/// Splits text in which each field ends with a NUL.
std::vector<std::string> split_terminated_fields(std::string_view text) {
  std::vector<std::string> fields;
  boost::split(fields, text, [](char character) { return character == '\0'; });
  fields.pop_back();
  return fields;
}

bool is_installed_path(const std::filesystem::path& path) {
  return std::ranges::any_of(path, [](const std::filesystem::path& component) {
    return component == "site-packages" || component == "dist-packages";
  });
}

std::string compute_crc32(std::istream& stream) {
  boost::crc_32_type crc;
  std::vector<char> block(1 << 16);
  while (stream.read(block.data(), std::ssize(block)).gcount() > 0)
    crc.process_bytes(block.data(), stream.gcount());
  return fmt::format("{:08x}", crc.checksum());
}

}  // namespace

std::string SolverSources::encode_frame(const Settings& settings, std::string_view payload) {
  std::vector<std::string> fields = split_terminated_fields(payload);
  if (fields.size() != 3 || fields[2].size() != 8 ||
      fields[2].find_first_not_of("0123456789abcdef") != std::string::npos) {
    throw Error(
        "the solver sent a malformed 'source' frame: expected a name, a path and a CRC-32 of 8 "
        "lowercase hexadecimal digits, each followed by NUL");
  }
  const std::filesystem::path directory = settings.text(folder_key(command_key));
  const std::filesystem::path path = directory / fields[1];
  fields[1] = is_installed_path(path) ? path : path.lexically_relative(directory);
  return fmt::format("{1}{0}{2}{0}{3}{0}{4}{0}", '\0', settings.text(command_key), fields[0],
                     fields[1], fields[2]);
}

SolverSources SolverSources::decode(std::string_view encoded) {
  SolverSources sources;
  const std::vector<std::string> fields = split_terminated_fields(encoded);
  for (std::size_t i = 0; i + 3 < fields.size(); i += 4) {
    const CommandAndModule key{fields[i], fields[i + 1]};
    sources.validate_checksum(key, fields[i + 3]);
    sources.versions_[key] = {.path = fields[i + 2], .checksum = fields[i + 3]};
  }
  return sources;
}

SolverSources SolverSources::read(const hdf5::File& file) {
  SolverSources sources;
  if (!file.has("/solver_sources")) return sources;
  const std::vector<std::string> commands = file.read_texts("/solver_sources/command");
  const std::vector<std::string> modules = file.read_texts("/solver_sources/module");
  const std::vector<std::string> paths = file.read_texts("/solver_sources/path");
  const std::vector<std::string> checksums = file.read_texts("/solver_sources/crc32");
  for (std::size_t i = 0; i < commands.size(); ++i)
    sources.versions_[{commands[i], modules.at(i)}] = {paths.at(i), checksums.at(i)};
  return sources;
}

void SolverSources::write(const hdf5::File& file) const {
  Table table;
  for (const auto& [key, version] : versions_) {
    table.add({{"command", key.first},
               {"module", key.second},
               {"path", version.path},
               {"crc32", version.checksum}});
  }
  if (table.rows() > 0) file.write_table("/solver_sources", table);
}

void SolverSources::merge(const SolverSources& other) {
  for (const auto& [key, version] : other.versions_) validate_checksum(key, version.checksum);
  for (const auto& [key, version] : other.versions_) versions_[key] = version;
}

void SolverSources::validate_files(const Settings& settings) const {
  if (!settings.has(command_key)) return;
  const std::filesystem::path directory = settings.text(folder_key(command_key));
  for (const auto& [key, version] : versions_) {
    if (key.first != settings.text(command_key)) continue;
    if (std::ifstream file(directory / version.path, std::ios::binary); file)
      validate_checksum(key, compute_crc32(file));
  }
}

void SolverSources::erase_installed() {
  std::erase_if(versions_, [](const auto& entry) { return is_installed_path(entry.second.path); });
}

void SolverSources::validate_checksum(const CommandAndModule& key,
                                      const std::string& checksum) const {
  const auto known = versions_.find(key);
  if (known == versions_.end() || known->second.checksum == checksum) return;
  const std::string& path = known->second.path;
  throw InputError(
      "{} = {}: its module {} ({}) has changed since the study began; restore it, {}choose another "
      "output, or start again with --overwrite",
      command_key, key.first, key.second, path,
      is_installed_path(path) ? "accept the installed version with --allow-new-code, " : "");
}

std::string& get_unreported_sources() {
  thread_local std::string encoded;
  return encoded;
}

}  // namespace phaseline
