#include "solvers/message_passing/message_passing.hpp"

namespace phaseline {

MessagePassing::MessagePassing(const Settings& settings)
    : Solver(settings),
      coefficients_(coefficients_of(settings)),
      has_anisotropic_noise_(size().field == Field::complex &&
                             ensembles().make(settings)->traits().field == Field::real),
      is_minimax_(!settings.has("solver.alpha")),
      alpha_(is_minimax_ ? l1_minimax_threshold(size().m / size().N, coefficients_)
                         : settings.real("solver.alpha")) {
  if (size().A.field != size().field) {
    throw SettingError(
        "solver.name",
        "{} cannot tell how many real measurements a complex operator makes of a real "
        "signal; use basis_pursuit, or signal.complex = true",
        settings.text("solver.name"));
  }
}

std::vector<Key> MessagePassing::keys() {
  return StoppingRule::add_keys(
      {nonnegative_key(),
       Key::real("alpha", "", {0, 100},
                 "The threshold, in deviations of the noise; by default the minimax one for m/N.")},
      "1e-8", "1000", "|A x - y| / |y|");
}

std::string MessagePassing::objective() const {
  return fmt::format("A x = y, by soft thresholding at {:.6g} deviations", alpha_);
}

std::optional<Coefficients> MessagePassing::l1_limit() const {
  return is_minimax_ ? std::optional(coefficients_) : std::nullopt;
}

}  // namespace phaseline
