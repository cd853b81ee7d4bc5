#include "solvers/l1/shrinkage.hpp"

#include "core/errors.hpp"

namespace phaseline {

Key nonnegative_key() {
  return Key::flag("nonnegative", "signal.nonnegative", "Adds the constraint x >= 0.");
}

Coefficients coefficients_of(const Settings& settings) {
  if (!settings.is_on("solver.nonnegative")) {
    return settings.is_on("signal.complex") ? Coefficients::complex : Coefficients::real;
  }
  // `phaseline solve` reads measurements, and has no true signal.
  const bool has_true_signal = !settings.has("data.count");
  if (has_true_signal && !settings.is_on("signal.nonnegative")) {
    throw SettingError("solver.nonnegative",
                       "x >= 0 excludes the true signal unless signal.nonnegative is true");
  }
  return Coefficients::nonnegative;
}

}  // namespace phaseline
