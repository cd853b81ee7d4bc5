#include "core/extension.hpp"
#include "operators/ensemble.hpp"

namespace phaseline {

Component<Ensemble> identity_ensemble();
Component<Ensemble> gaussian_ensemble();
Component<Ensemble> rademacher_ensemble();
Component<Ensemble> uniform_ensemble();
Component<Ensemble> student_t_ensemble();
Component<Ensemble> spherical_ensemble();
Component<Ensemble> haar_ensemble();
Component<Ensemble> dct_ensemble();
Component<Ensemble> fourier_ensemble();
Component<Ensemble> hadamard_ensemble();
Component<Ensemble> walsh_ensemble();
Component<Ensemble> circulant_ensemble();
Component<Ensemble> coded_diffraction_ensemble();
Component<Ensemble> inpainting_ensemble();
Component<Ensemble> blur_ensemble();
Component<Ensemble> downsampling_ensemble();
Component<Ensemble> sparse_ensemble();
Component<Ensemble> implicit_gaussian_ensemble();
Component<Ensemble> spikes_hadamard_ensemble();
Component<Ensemble> barrier_ensemble();
Component<Ensemble> file_ensemble();

const Registry<Ensemble>& ensembles() {
  static const std::vector<Key> shared{
      Key::flag("fixed", "false", "Gives every trial the first trial's matrix."),
      Key::integer("seed", "", {0, 9007199254740991},
                   "Takes the fixed matrix from this seed, and not from the study's.")};
  static const Registry<Ensemble> registry({"operator", "operator.name", "gaussian", {}, shared},
                                           with_added<Ensemble>({
                                               identity_ensemble(),
                                               gaussian_ensemble(),
                                               rademacher_ensemble(),
                                               uniform_ensemble(),
                                               student_t_ensemble(),
                                               spherical_ensemble(),
                                               haar_ensemble(),
                                               dct_ensemble(),
                                               fourier_ensemble(),
                                               hadamard_ensemble(),
                                               walsh_ensemble(),
                                               circulant_ensemble(),
                                               coded_diffraction_ensemble(),
                                               inpainting_ensemble(),
                                               blur_ensemble(),
                                               downsampling_ensemble(),
                                               sparse_ensemble(),
                                               implicit_gaussian_ensemble(),
                                               spikes_hadamard_ensemble(),
                                               barrier_ensemble(),
                                               file_ensemble(),
                                           }));
  return registry;
}

}  // namespace phaseline
