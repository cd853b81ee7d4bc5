#pragma once

#include <vector>

#include "core/key.hpp"
#include "core/vector.hpp"

namespace phaseline {

/// The rows of the array x in the file SECTION.path, or one split of them.
class RowFile {
 public:
  RowFile(const Settings& settings, const std::string& section, Index reals);

  static Key path_key() { return Key::of(Key::Type::file, "path", "An array file that holds x."); }
  /// With the keys that choose a split.
  static std::vector<Key> split_keys();

  Index count() const { return split_.count; }
  double bytes() const { return sizeof(double) * static_cast<double>(total_ * reals_); }
  std::vector<double> read(Index row, Range entries) const;
  /// These members of an endless sample with replacement.
  std::vector<std::uint32_t> choose(const Stream& random, Range members) const;
  /// Whole rows, from a copy of the file in memory.
  void copy_rows(std::span<const std::uint32_t> rows, std::span<double> out) const;
  bool is_in_memory() const { return !all_.empty(); }

 private:
  Index stored_row(Index row) const;

  Settings settings_;
  std::string key_;
  Index total_;
  Index reals_;
  Range split_;
  bool is_shuffled_;
  mutable std::vector<double> all_;
};

}  // namespace phaseline
