#include "experiments/search_domain.hpp"

#include <cmath>

#include "core/memory.hpp"
#include "experiments/crossing_search.hpp"
#include "experiments/schema.hpp"
#include "formulas/l1_curve.hpp"
#include "io/axis.hpp"

namespace phaseline {
namespace {

constexpr std::array end_keys{"transition.low", "transition.high"};

/// Returns NaN for a size that is open, or follows the open key.
double get_known_size(const Settings& settings, const std::string& key) {
  return is_known(settings, key) ? settings.real(key) : std::nan("");
}

/// Returns the initial range of a search along `key`; NaN where nothing suggests an end.
std::pair<double, double> get_default_range(const Settings& settings, const std::string& key,
                                            const Bounds& bounds) {
  const double N = get_known_size(settings, "problem.N");
  const double m = get_known_size(settings, "problem.m");
  const double k = get_known_size(settings, "problem.k");
  // With k = N, least squares on all columns would pass for a success.
  if (key == "problem.k") return {1, std::max(std::fmin(m, N - 1), std::min(N, 2.0))};
  if (key == "problem.rho") return {1 / m, std::min(1.0, (N - 1) / m)};
  if (key == "problem.N") return {std::fmax(m, k), 64 * m};
  if (key == "problem.m" || key == "problem.delta") {
    // Without noise this suffices for incoherent matrices, while a dense one of N rows may not fit.
    const double max_rows =
        k >= 1 && N >= k && settings.text("noise.name") == "none"
            ? std::min(N, std::round(20 + 6 * N * l1_critical_delta(k / N, Coefficients::real)))
            : N;
    const double unit = key == "problem.m" ? 1 : N;
    return {1 / unit, max_rows / unit};
  }
  constexpr double max_magnitude = 1e8;
  double low = std::max(bounds.low, -max_magnitude);
  double high = std::min(bounds.high, max_magnitude);
  if (low >= 0 && high >= 1e3) low = std::max(low, 1 / max_magnitude);
  const double inset = 1e-6 * (high - low);
  if (bounds.excludes_low && low == bounds.low) low += inset;
  if (bounds.excludes_high && high == bounds.high) high -= inset;
  constexpr std::array keys_in_signal_units{"noise.sigma", "noise.eta", "solver.lambda",
                                            "solver.epsilon", "solver.radius"};
  const double scale = std::ranges::count(keys_in_signal_units, key) > 0
                           ? get_known_size(settings, "signal.scale")
                           : 1;
  if (std::isnan(scale)) return {low, high};
  return {low * scale, std::min(high * scale, bounds.high)};
}

/// Returns the values to which a default end of a size's range may widen, farthest first.
std::vector<double> get_size_limits(const Settings& settings, const std::string& key, bool is_high,
                                    double end) {
  const double N = get_known_size(settings, "problem.N");
  double limit = is_high ? std::exp2(30) : std::fmax(get_known_size(settings, "problem.k"), 1) + 1;
  if (key != "problem.N") {
    if (!is_high) return {};
    limit = key == "problem.m" || key == "problem.delta" ? 64 * N : N - 1;
    if (key == "problem.delta") limit /= N;
    if (key == "problem.rho") limit /= get_known_size(settings, "problem.m");
  }
  std::vector<double> limits;
  for (; is_high ? limit > end : limit < end; limit *= is_high ? 0.5 : 2) limits.push_back(limit);
  return limits;
}

std::string get_open_key(const Settings& settings) {
  const std::string& along = settings.text("transition.along");
  return along.find('.') == std::string::npos ? "problem." + along : along;
}

double get_granule(const Settings& settings, const std::string& name, const Key& key) {
  if (key.type == Key::Type::integer) return 1;
  if (name != "problem.rho" && name != "problem.delta") return 0;
  const double size = get_known_size(settings, name == "problem.rho" ? "problem.m" : "problem.N");
  return std::isnan(size) ? 0 : 1 / size;
}

/// Returns how many granules make a whole unit of the signal.
double get_unit(const Settings& settings, const std::string& key) {
  const bool counts_entries = key == "problem.k" || key == "problem.rho" || key == "problem.N";
  return counts_entries ? std::fmax(get_known_size(settings, "signal.block"), 1) : 1;
}

/// Rounds to a multiple of `step`: up for a `direction` of 1, and down for -1.
double round_toward(double position, double step, double direction) {
  return round_position(position + direction * (0.5 - 1e-6) * step, step);
}

}  // namespace

SearchDomain::SearchDomain(const Settings& settings)
    : settings_(settings),
      key_name_(get_open_key(settings)),
      key_(slot_of(settings, key_name_)->key),
      granule_(get_granule(settings, key_name_, key_)),
      step_(granule_ * get_unit(settings, key_name_)) {
  for (const char* name : {"transition.low", "transition.high", "transition.threshold"}) {
    if (settings.has(name) && is_deferred(settings.at(name)))
      throw SettingError(name, "this cannot depend on {}", settings.text("transition.along"));
  }
  choose_range();
  is_logarithmic_ =
      !key_name_.starts_with("problem.") && get_low() > 0 && get_high() >= 100 * get_low();
  for (std::size_t i = 0; i < ends_.size(); ++i) {
    const double position = ends_[i].position;
    try {
      const std::optional<Demand> cached = find_demand(position);
      const Demand demand = cached ? *cached : make_recovery(position)->demand();
      demand_ = {std::max(demand_.bytes, demand.bytes),
                 std::max(demand_.bytes_each, demand.bytes_each), demand_.cost + demand.cost / 2};
    } catch (const SettingError& error) {
      throw SettingError(error.key(), "{}, where the search along {} has its {} = {}", error.what(),
                         settings.text("transition.along"), end_keys[i], position);
    }
  }
}

void SearchDomain::choose_range() {
  const auto defaults = get_default_range(settings_, key_name_, key_.bounds);
  double low = settings_.real_or(end_keys[0], defaults.first);
  double high = settings_.real_or(end_keys[1], defaults.second);
  if (key_.type == Key::Type::integer)
    std::tie(low, high) = std::pair(std::ceil(low), std::floor(high));
  if (!(low < high) || std::isinf(4 * (high - low)) || !key_.bounds.contain(low) ||
      !key_.bounds.contain(high)) {
    throw SettingError(
        end_keys[settings_.has(end_keys[0]) ? 0 : 1],
        "a search along {} needs transition.low < transition.high, each {}; they are {} and {}",
        settings_.text("transition.along"), key_.allowed(), low, high);
  }
  ends_ = {End{low, !settings_.has(end_keys[0])}, End{high, !settings_.has(end_keys[1])}};
  if (step_ == 0) return;
  // A range that holds fewer than two whole units is rounded outward.
  const double inward = round_toward(low, step_, 1) < round_toward(high, step_, -1) ? 1 : -1;
  low = round_toward(low, step_, inward);
  high = round_toward(high, step_, -inward);
  ends_[0].position =
      ends_[0].is_default ? find_valid_position(low, low, high - step_).value_or(low) : low;
  ends_[1].position = ends_[1].is_default
                          ? find_valid_position(high, get_low() + step_, high).value_or(high)
                          : high;
}

std::optional<Demand> SearchDomain::find_demand(double position) const {
  const auto [entry, is_new] = demands_.try_emplace(position);
  if (is_new && key_.bounds.contain(position)) {
    try {
      entry->second = make_recovery(position)->demand();
    } catch (const InputError&) {
      return std::nullopt;
    }
  }
  return entry->second;
}

// Components restrict a size to multiples of a small number, or to a power of two.
std::optional<double> SearchDomain::find_valid_position(double position, double low,
                                                        double high) const {
  std::vector<double> candidates{round_position(position, step_)};
  const auto is_valid = [&](double candidate) {
    return low <= candidate && candidate <= high && find_demand(candidate).has_value();
  };
  if (is_valid(candidates.front())) return candidates.front();
  if (step_ == 0) return std::nullopt;
  for (int offset = -8; offset <= 8; ++offset)
    candidates.push_back(round_position(position + offset * step_, step_));
  for (int power = 4; std::ldexp(step_, power - 1) <= position; ++power) {
    for (const double direction : {-1.0, 1.0})
      candidates.push_back(round_toward(position, std::ldexp(step_, power), direction));
  }
  std::ranges::stable_sort(candidates, {},
                           [&](double candidate) { return std::abs(candidate - position); });
  const auto found = std::ranges::find_if(candidates, is_valid);
  return found == candidates.end() ? std::nullopt : std::optional(*found);
}

double SearchDomain::get_limit(std::size_t end) const {
  const auto& [position, is_default, limit] = ends_[end];
  if (limit || !is_default) return limit.value_or(position);
  const bool is_high = end == 1;
  std::vector<double> candidates;
  if (key_name_.starts_with("problem.") && step_ > 0) {
    candidates = get_size_limits(settings_, key_name_, is_high, position);
  } else if (is_logarithmic_ && step_ == 0) {
    for (const double factor : {1e24, 1e16, 1e8}) {
      candidates.push_back(std::clamp(is_high ? position * factor : position / factor,
                                      key_.bounds.low, key_.bounds.high));
    }
  }
  // The limit depends on the settings alone, so that every machine chooses the same positions.
  const double max_bytes = std::max(4 * demand_.bytes_per_rank(1), gibibyte / 2);
  for (const double candidate : candidates) {
    const double rounded = round_toward(candidate, step_, is_high ? -1 : 1);
    const std::optional<Demand> demand = find_demand(rounded);
    if (demand && demand->bytes_per_rank(1) <= max_bytes && (rounded > position) == is_high)
      return ends_[end].limit.emplace(rounded);
  }
  return ends_[end].limit.emplace(position);
}

double SearchDomain::constrain(double position) const {
  const double low = position < get_low() ? get_limit(0) : get_low();
  const double high = position > get_high() ? get_limit(1) : get_high();
  position = std::clamp(position, low, high);
  return find_valid_position(position, low, high)
      .value_or(position - low < high - position ? low : high);
}

double SearchDomain::normalize_stored_position(double position) const {
  if (step_ == 0 || (key_.type == Key::Type::integer && step_ == 1)) return position;
  const double whole = round_position(position, step_);
  return std::abs(round_position(position, granule_) - whole) < granule_ / 2 ? whole : std::nan("");
}

Settings SearchDomain::get_settings(double position) const {
  Settings settings = with_open_key(
      settings_, key_name_,
      key_.type == Key::Type::integer ? Value(static_cast<Index>(position)) : Value(position));
  settings.set("experiment", "recovery");
  settings.set("recovery.threshold", settings.at("transition.threshold"));
  return settings;
}

std::unique_ptr<Experiment> SearchDomain::make_recovery(double position) const {
  return experiments().make(get_settings(position));
}

}  // namespace phaseline
