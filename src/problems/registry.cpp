#include "core/extension.hpp"
#include "problems/measurement.hpp"
#include "problems/signal.hpp"

namespace phaseline {

Component<Signal> sparse_signal();
Component<Signal> sparse_ball_signal();
Component<Signal> block_sparse_signal();
Component<Signal> compressible_signal();
Component<Signal> convolutional_signal();
Component<Signal> level_signal();
Component<Signal> shepp_logan_signal();
Component<Signal> ellipses_signal();
Component<Signal> barrier_signal();
Component<Signal> file_signal();
Component<Signal> dataset_signal();
Component<Signal> generator_signal();
Component<Signal> flow_signal();
Component<Link> linear_link();
Component<Link> magnitude_link();
Component<Link> sign_link();
Component<Link> clip_link();
Component<Noise> row_noise();
Component<Noise> flow_noise();
Component<Noise> dataset_noise();
Component<Noise> no_noise();
Component<Noise> gaussian_noise();
Component<Noise> bounded_noise();
Component<Noise> correlated_noise();
Component<Noise> identical_noise();
Component<Noise> student_t_noise();
Component<Noise> pareto_noise();
Component<Noise> outlier_noise();

const Registry<Signal>& signals() {
  static const Registry<Signal> registry(
      {"signal", "signal.name", "sparse"},
      with_added<Signal>({sparse_signal(), sparse_ball_signal(), block_sparse_signal(),
                          compressible_signal(), convolutional_signal(), level_signal(),
                          shepp_logan_signal(), ellipses_signal(), barrier_signal(), file_signal(),
                          dataset_signal(), generator_signal(), flow_signal()}));
  return registry;
}

const Registry<Link>& links() {
  static const Registry<Link> registry(
      {"link", "link.name", "linear"},
      with_added<Link>({linear_link(), magnitude_link(), sign_link(), clip_link()}));
  return registry;
}

const Registry<Noise>& noises() {
  static const Registry<Noise> registry(
      {"noise", "noise.name", "none"},
      with_added<Noise>({no_noise(), row_noise(), flow_noise(), dataset_noise(), gaussian_noise(),
                         bounded_noise(), correlated_noise(), identical_noise(), student_t_noise(),
                         pareto_noise(), outlier_noise()}));
  return registry;
}

}  // namespace phaseline
