#include "core/extension.hpp"
#include "problems/measurement.hpp"
#include "solvers/in_wavelets.hpp"
#include "solvers/solver.hpp"

namespace phaseline {

Component<Solver> basis_pursuit_solver();
Component<Solver> amp_solver();
Component<Solver> vamp_solver();
Component<Solver> bpdn_solver();
Component<Solver> lasso_solver();
Component<Solver> ista_solver();
Component<Solver> fista_solver();
Component<Solver> chambolle_pock_solver();
Component<Solver> firenet_solver();
Component<Solver> admm_solver();
Component<Solver> irls_solver();
Component<Solver> csdl_solver();
Component<Solver> patch_sdl_solver();
Component<Solver> zero_solver();
Component<Solver> unchanged_solver();
Component<Solver> omp_solver();
Component<Solver> cosamp_solver();
Component<Solver> subspace_pursuit_solver();
Component<Solver> iht_solver();
Component<Solver> niht_solver();
Component<Solver> htp_solver();
Component<Solver> oracle_solver();
Component<Solver> sparta_solver();
Component<Solver> copram_solver();
Component<Solver> wirtinger_solver();
Component<Solver> phaselift_solver();
Component<Solver> binary_iht_solver();
Component<Solver> wavelet_shrinkage_solver();
Component<Solver> latent_descent_solver();
Component<Solver> deep_phase_retrieval_solver();
Component<Solver> gauss_newton_solver();
Component<Solver> latent_adam_solver();
Component<Solver> flow_map_solver();
Component<Solver> wiener_solver();
Component<Solver> network_solver();

Component<Solver> external_solver();

namespace {

/// Appends the program's own, and makes each refuse moduli, unless it takes them.
std::vector<Component<Solver>> with_link_checks(std::vector<Component<Solver>> built_in) {
  std::vector<Component<Solver>> all = with_added(std::move(built_in));
  for (Component<Solver>& component : all) {
    component.make = [make = component.make](const Settings& settings) {
      std::unique_ptr<Solver> solver = make(settings);
      if (!solver->takes_moduli() && links().make(settings)->loses() == Link::Loss::phase)
        throw SettingError("solver.name",
                           "{} needs the signs of A x, which the link magnitude loses",
                           settings.text("solver.name"));
      return solver;
    };
  }
  return all;
}

}  // namespace

const Registry<Solver>& solvers() {
  static const std::vector<Key> shared{
      Key::of(Key::Type::text, "label", "Its name in tables and figures.").not_identifying(),
      Key::integer("max_calls", "", {1, 1e15},
                   "Stops after the iteration that reaches so many products, with the status "
                   "iteration_limit."),
      Key::real("max_seconds", "", {0, 1e9, true},
                "Stops after the iteration that reaches this time, with the status time_limit.")};
  static const Registry<Solver> registry({"solver", "solver.name", "basis_pursuit", {}, shared},
                                         with_link_checks({
                                             in_wavelets(basis_pursuit_solver()),
                                             in_wavelets(amp_solver()),
                                             in_wavelets(vamp_solver()),
                                             in_wavelets(bpdn_solver()),
                                             in_wavelets(lasso_solver()),
                                             in_wavelets(ista_solver()),
                                             in_wavelets(fista_solver()),
                                             in_wavelets(chambolle_pock_solver()),
                                             in_wavelets(firenet_solver()),
                                             in_wavelets(admm_solver()),
                                             in_wavelets(irls_solver()),
                                             in_wavelets(omp_solver()),
                                             in_wavelets(cosamp_solver()),
                                             in_wavelets(subspace_pursuit_solver()),
                                             in_wavelets(iht_solver()),
                                             in_wavelets(niht_solver()),
                                             in_wavelets(htp_solver()),
                                             in_wavelets(oracle_solver()),
                                             in_wavelets(sparta_solver()),
                                             in_wavelets(copram_solver()),
                                             in_wavelets(wirtinger_solver()),
                                             in_wavelets(phaselift_solver()),
                                             in_wavelets(binary_iht_solver()),
                                             wavelet_shrinkage_solver(),
                                             latent_descent_solver(),
                                             deep_phase_retrieval_solver(),
                                             gauss_newton_solver(),
                                             latent_adam_solver(),
                                             flow_map_solver(),
                                             wiener_solver(),
                                             csdl_solver(),
                                             patch_sdl_solver(),
                                             zero_solver(),
                                             unchanged_solver(),
                                             network_solver(),
                                             in_wavelets(external_solver(), "solver.coefficients"),
                                         }));
  return registry;
}

}  // namespace phaseline
