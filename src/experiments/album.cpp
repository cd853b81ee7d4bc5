#include "experiments/album.hpp"

namespace phaseline {

Album::Album(const Settings& settings, const std::string& section)
    : count_(static_cast<Index>(settings.real_or(section + ".images", 0))),
      entries_(settings.real("problem.N")) {
  if (static_cast<double>(count_) * entries_ > most_entries)
    throw SettingError(
        section + ".images",
        "images times N can be at most 2^26; 'phaseline replay' writes any trial's arrays");
}

Key Album::key(std::string fallback, const std::string& pictures) {
  return Key::integer("images", std::move(fallback), {0, 1e4},
                      "Keeps " + pictures + " of so many first trials.");
}

void Album::add(std::string name, const Vector& x, Record& record) {
  const std::vector<double> all = x.space().group.all_gather(x.local());
  std::vector<float>& pixels =
      record.images.emplace_back(Image{std::move(name), std::vector<float>(x.space().size)}).pixels;
  for (std::size_t i = 0; i < pixels.size(); ++i)
    pixels[i] = static_cast<float>(
        x.space().field == Field::real ? all[i] : std::hypot(all[2 * i], all[2 * i + 1]));
}

}  // namespace phaseline
