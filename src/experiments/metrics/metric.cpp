#include "experiments/metrics/metric.hpp"

namespace phaseline {

// Each is null where it does not apply.
std::unique_ptr<Metric> image_quality(const Subject& subject);
std::unique_ptr<Metric> latent_errors(const Subject& subject);
std::unique_ptr<Metric> flow_bounds(const Subject& subject);
std::unique_ptr<Metric> level_sparsity(const Subject& subject);
std::unique_ptr<Metric> coherence_bound(const Subject& subject);
std::unique_ptr<Metric> denoising(const Subject& subject);

std::vector<std::unique_ptr<Metric>> metrics_for(const Subject& subject) {
  std::vector<std::unique_ptr<Metric>> metrics;
  for (const auto make :
       {image_quality, latent_errors, flow_bounds, level_sparsity, coherence_bound, denoising}) {
    if (auto metric = make(subject)) metrics.push_back(std::move(metric));
  }
  return metrics;
}

}  // namespace phaseline
