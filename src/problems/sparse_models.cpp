#include "formulas/levels.hpp"
#include "problems/sparse_signal.hpp"

namespace phaseline {
namespace {

Index sparsity_of(const Settings& settings) {
  if (!settings.has("problem.k") && settings.has("problem.N")) {
    throw SettingError("problem.k", "{} needs k or rho", settings.text("signal.name"));
  }
  return settings.integer(settings.has("problem.N") ? "problem.k" : "problem.N");
}

Component<Signal> sparse_model(Declaration declaration, SparseLaw (*law)(const Settings&)) {
  declaration.keys.insert(
      declaration.keys.begin(),
      {Key::flag("nonnegative", "false", "Makes every sign positive."),
       Key::flag("complex", "false", "Makes the signs uniformly random phases.")});
  declaration.keys.push_back(
      Key::real("scale", "1", {1e-100, 1e100}, "Multiplies the whole signal."));
  return {std::move(declaration), [law](const Settings& settings) {
            auto signal = make_sparse_signal(settings, law(settings));
            return has_wavelet(settings) ? from_coefficients(settings, std::move(signal))
                                         : std::move(signal);
          }};
}

Key amplitude_key(std::string fallback) {
  return Key::choice(
      "amplitude", std::move(fallback), {"sign", "gaussian", "uniform", "decaying"},
      "The moduli: all 1, those of a standard normal, uniform on (0, 1), or i^-decay "
      "for the i-th entry of the support.");
}

Key decay_key() { return Key::real("decay", "1", {0, 10}, "The exponent of decaying amplitudes."); }

}  // namespace

Component<Signal> sparse_signal() {
  return sparse_model({"sparse",
                       "k nonzero entries at uniformly random places, with random signs.",
                       {amplitude_key("sign"), decay_key()}},
                      [](const Settings& settings) {
                        return SparseLaw{sparsity_of(settings), settings.text("signal.amplitude")};
                      });
}

Component<Signal> sparse_ball_signal() {
  return sparse_model(
      {"sparse_ball",
       "A uniformly random support of k entries, and a point uniform in its unit ball.",
       {Key::flag("surface", "false", "Takes the unit sphere in place of the ball."),
        Key::flag("up_to_k", "false",
                  "Gives each signal a sparsity that is uniform from 1 to k.")}},
      [](const Settings& settings) {
        using enum SparseLaw::Norm;
        const bool up_to_k = settings.flag("signal.up_to_k");
        return SparseLaw{.k = sparsity_of(settings),
                         .amplitude = "gaussian",
                         .norm = settings.flag("signal.surface") ? on_sphere : in_ball,
                         .up_to_k = up_to_k,
                         .is_nested = !up_to_k};
      });
}

Component<Signal> block_sparse_signal() {
  return sparse_model(
      {"block_sparse",
       "k nonzero entries that fill random aligned blocks, one after another.",
       {Key::integer("block", "4", {1, 1e6}, "Entries in a block; it must divide N."),
        amplitude_key("gaussian"), decay_key()}},
      [](const Settings& settings) {
        return SparseLaw{sparsity_of(settings), settings.text("signal.amplitude"),
                         settings.integer("signal.block")};
      });
}

Component<Signal> compressible_signal() {
  return sparse_model(
      {"compressible",
       "All N entries, of moduli i^-decay in random order. k is only what solvers are told.",
       {Key::real("decay", "1.5", {0, 10}, "The exponent of the moduli.")}},
      [](const Settings& settings) {
        return SparseLaw{
            .k = settings.integer("problem.N"), .amplitude = "decaying", .is_nested = false};
      });
}

}  // namespace phaseline
