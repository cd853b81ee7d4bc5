#include "problems/row_file.hpp"

#include "core/errors.hpp"
#include "core/permutation.hpp"
#include "io/named_files.hpp"
#include "io/stored_array.hpp"

namespace phaseline {

std::vector<Key> RowFile::split_keys() {
  return {
      path_key(),
      Key::choice("split", "test", {"test", "validation", "train"},
                  "Which rows it draws. Training takes train, and validates on validation."),
      Key::real("held_out", "0.1", {0, 0.5, true, true},
                "The share of the rows in each of test and validation, after a fixed shuffle.")};
}

RowFile::RowFile(const Settings& settings, const std::string& section, Index reals)
    : settings_(settings.within({section})),
      key_(section + ".path"),
      reals_(reals),
      is_shuffled_(settings.has(section + ".split")) {
  static_cast<void>(settings.at(key_));
  total_ = settings.integer(section + ".count");
  split_ = {0, total_};
  if (!is_shuffled_) return;
  const auto held =
      static_cast<Index>(settings.real(section + ".held_out") * static_cast<double>(total_));
  if (held == 0)
    throw SettingError(section + ".held_out", "of {} rows, this holds out none", total_);
  const std::string& split = settings.text(section + ".split");
  split_ = split == "train" ? Range{2 * held, total_ - 2 * held}
                            : Range{split == "test" ? 0 : held, held};
}

Index RowFile::stored_row(Index row) const {
  auto place = static_cast<std::uint32_t>(row);
  if (is_shuffled_) Permutation(total_, Stream(0)).positions(split_.first + row, {&place, 1});
  return place;
}

std::vector<double> RowFile::read(Index row, Range entries) const {
  return StoredArray(check_unchanged(settings_, key_), "x").read({stored_row(row), 1}, entries);
}

std::vector<std::uint32_t> RowFile::choose(const Stream& random, Range members) const {
  std::vector<std::uint32_t> words(2 * members.count);
  random.words(2 * members.first, words);
  std::vector<std::uint32_t> rows(members.count);
  for (std::size_t i = 0; i < rows.size(); ++i)
    rows[i] = static_cast<std::uint32_t>((std::uint64_t{words[2 * i]} << 32 | words[2 * i + 1]) %
                                         count());
  return rows;
}

void RowFile::copy_rows(std::span<const std::uint32_t> rows, std::span<double> out) const {
  if (all_.empty()) all_ = StoredArray(check_unchanged(settings_, key_), "x").read_all();
  for (auto target = out.begin(); const Index row : rows)
    target = std::copy_n(all_.begin() + stored_row(row) * reals_, reals_, target);
}

}  // namespace phaseline
