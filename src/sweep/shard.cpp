#include "sweep/shard.hpp"

#include <xxhash.h>
#include <regex>

#include "core/errors.hpp"

namespace phaseline {
namespace {

std::optional<Shard> read_shard(const std::string& text, const char* pattern) {
  std::smatch parts;
  if (!std::regex_match(text, parts, std::regex(pattern))) return std::nullopt;
  return Shard{std::stoll(parts[1]), std::stoll(parts[2])};
}

}  // namespace

Shard Shard::parse(const std::string& text) {
  const std::optional<Shard> shard = read_shard(text, R"((\d{1,6})/(\d{1,6}))");
  if (!shard || shard->number < 1 || shard->number > shard->count)
    throw InputError("--shard {}: give I/N, with I from 1 to N and N below a million", text);
  return *shard;
}

std::string Shard::text() const { return fmt::format("{}/{}", number, count); }

std::filesystem::path Shard::output(const std::filesystem::path& whole) const {
  return whole.parent_path() / fmt::format("{}.shard-{}-of-{}{}", whole.stem().string(), number,
                                           count, whole.extension().string());
}

void Shard::take_share(Ledger& ledger, const std::vector<Index>& places) const {
  // The longer blocks go round. Points that share their instances get the same trials.
  std::map<std::string, Index> turns;
  for (const Index place : places) {
    Ledger::Point& point = ledger[place];
    const Settings deciding =
        point.proposer ? identity(point.settings) : instance_keys(identity(point.settings));
    const Index turn = turns.try_emplace(deciding.serialize(), std::ssize(turns)).first->second;
    const auto part = static_cast<int>((number - 1 + count - turn % count) % count);
    point.share = point.proposer ? Range{0, part == 0 ? point.planned : 0}
                                 : even_share(point.planned, part, static_cast<int>(count));
  }
  for (const auto& [place, trials, position] : ledger.finished()) {
    if (ledger[place].share && overlap(*ledger[place].share, trials) == trials) continue;
    throw InputError(
        "shard {} holds trials of another plan; merge the shards and extend that result, or start "
        "again with --overwrite",
        text());
  }
}

std::vector<std::filesystem::path> shards_of(const std::filesystem::path& whole) {
  std::vector<std::pair<Index, std::filesystem::path>> found;
  std::error_code no_folder;
  for (const auto& entry :
       std::filesystem::directory_iterator(whole.parent_path() / ".", no_folder)) {
    const std::optional<Shard> shard =
        read_shard(entry.path().filename(), R"(.*\.shard-(\d{1,6})-of-(\d{1,6})(?:\.[^.]*)?)");
    if (shard && shard->output(whole).filename() == entry.path().filename())
      found.emplace_back(shard->number, shard->output(whole));
  }
  std::ranges::sort(found);
  std::vector<std::filesystem::path> paths;
  paths.reserve(found.size());
  for (auto& [number, path] : found) paths.push_back(std::move(path));
  return paths;
}

std::string plan_fingerprint(const Study& study) {
  XXH64_hash_t hash = 0;
  for (const GridPoint& point : study.points) {
    const std::string text = identity(point.settings).serialize() + std::to_string(point.trials);
    hash = XXH3_64bits_withSeed(text.data(), text.size(), hash);
  }
  return fmt::format("{:016x}", hash);
}

}  // namespace phaseline
