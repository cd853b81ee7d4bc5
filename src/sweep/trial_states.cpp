#include "sweep/trial_states.hpp"

#include <xxhash.h>

#include "core/errors.hpp"
#include "core/version.hpp"
#include "io/array_file.hpp"
#include "io/atomic_file.hpp"
#include "sweep/study.hpp"

namespace phaseline {
namespace {

constexpr const char* state_format = "phaseline trial state";
constexpr Index state_version = 1;
/// Of release 0.1.0. `upgrade_states` removes those of its states that this code cannot continue.
constexpr const char* released_code_version = "0.1.0+0b88bd5a6d5b";

/// Parts are named by their place in the listing.
class StateFile : public State {
 public:
  StateFile(const hdf5::File& file, const Communicator& group, bool loads)
      : file_(file), arrays_(file, group), loads_(loads) {}

  void finish_writes() const { arrays_.finish_writes(); }

 private:
  void keep_vector(Vector& vector) override {
    const std::string name = std::to_string(parts_++);
    if (!loads_) return arrays_.put(name, vector);
    file_.dataset(name).read_into({vector.space().local}, vector.local());
  }

  void keep_numbers(std::vector<double>& numbers) override {
    const std::string name = std::to_string(parts_++);
    if (!loads_) return arrays_.put_shared(name, numbers);
    numbers = file_.read(name);
  }

  const hdf5::File& file_;
  ArrayFile arrays_;
  bool loads_;
  Index parts_ = 0;
};

/// Returns the same on every rank, and warns if it is false. Collective.
bool is_intact(const std::filesystem::path& path, const Communicator& group) {
  try {
    if (!verify_checksum(group, path)) group.on_root([&] { hdf5::File::open(path); });
    return true;
  } catch (const Error&) {
    if (group.is_root())
      print_warning(
          fmt::format("{} is damaged or unreadable, so its trial starts again", path.string()));
    return false;
  }
}

/// Whether compatible code, on a group that chooses the same methods, wrote it whole.
bool can_load(const std::filesystem::path& path, const Communicator& group) {
  try {
    const hdf5::File file = hdf5::File::open_unverified(path);
    const std::string version = file.text_attribute("code_version");
    return (version == code_version() || version == released_code_version) &&
           (file.integer_attribute("ranks") > 1) == (group.size() > 1);
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

std::string state_prefix(const Settings& point) { return hash_state_prefix(identity(point)); }

std::string hash_state_prefix(const Settings& identifying_keys) {
  const std::string text = identifying_keys.serialize();
  return fmt::format("{:016x}-", XXH3_64bits(text.data(), text.size()));
}

std::map<std::string, Index> saved_states(const std::filesystem::path& folder) {
  std::map<std::string, Index> states;
  std::error_code no_folder;
  for (const auto& entry : std::filesystem::directory_iterator(folder, no_folder)) {
    if (entry.path().extension() != ".h5") continue;
    Index& saves = states[entry.path().filename()];
    try {
      // The count only shows progress, which is not worth reading gigabytes. Unlike text, an
      // integer is not in the global heap, so damage cannot make this hang.
      saves = hdf5::File::open_unverified(entry.path()).integer_attribute("saves");
    } catch (const Error&) {
      saves = 0;  // its trial will start again
    }
  }
  return states;
}

std::string TrialBookmark::name() const { return fmt::format("{}{}.h5", prefix_, trial_); }

Bookmark::Need TrialBookmark::need() const {
  const double age = clock_.seconds();
  if (age >= next_save_) return Need::now;
  return age >= store_.checkpoint_seconds ? Need::on_a_stop : Need::none;
}

void TrialBookmark::load(const Listing& listing) {
  if (store_.found.empty() || !store_.found.contains(name())) return;
  const std::filesystem::path path = store_.folder / name();
  if (!is_intact(path, group_) || group_.min(can_load(path, group_) ? 1 : 0) == 0) return;
  try {
    const hdf5::File file = hdf5::File::open_unverified(path);
    StateFile state(file, group_, true);
    state.keep(earlier_seconds_, saves_);
    listing(state);
  } catch (const Error& error) {
    throw Error("cannot go on from {}: {}; remove it, and the trial starts again", path.string(),
                error.what());
  }
}

void TrialBookmark::save(const Listing& listing) {
  const double began = clock_.seconds();
  try {
    write_state(listing);
    has_save_failed_ = false;
  } catch (const Error& error) {
    if (!std::exchange(has_save_failed_, true) && group_.is_root())
      print_warning(fmt::format("{}; the state of trial {} was not saved", error.what(), trial_));
  }
  // Saving takes at most a twentieth of the time.
  next_save_ =
      clock_.seconds() + std::max(30 * store_.checkpoint_seconds, 20 * (clock_.seconds() - began));
}

void TrialBookmark::write_state(const Listing& listing) {
  const std::filesystem::path path = store_.folder / name();
  double so_far = earlier_seconds_ + clock_.seconds();
  ++saves_;
  group_.on_root([&] { create_directories(store_.folder); });
  const auto write = [&](const hdf5::File& file) {
    StateFile state(file, group_, false);
    state.keep(so_far, saves_);
    listing(state);
    state.finish_writes();
  };
  // Not in the directory of the states, from which a merge removes every unknown file.
  write_atomically(group_, path, scratch_beside(group_, store_.folder), write,
                   [&](const hdf5::File& file) {
                     for (const auto& [name, value] : Row{{"format", state_format},
                                                          {"format_version", state_version},
                                                          {"code_version", code_version()},
                                                          {"ranks", Index{group_.size()}},
                                                          {"saves", saves_}})
                       file.set_attribute(name, value);
                   });
}

}  // namespace phaseline
