#pragma once

#include "core/key.hpp"
#include "core/vector.hpp"
#include "networks/layers.hpp"

namespace phaseline {

/// The noise that a solver assumes, as -log p up to a constant.
class Likelihood {
 public:
  virtual ~Likelihood() = default;

  /// For each column of this rank's residuals y - link(A x), which it replaces with the gradient.
  virtual Eigen::ArrayXd score(Batch<double>& residuals) const = 0;
  virtual std::string description() const = 0;
  /// Whether it takes sign(y) A x in place of the residuals.
  virtual bool takes_margins() const { return false; }
  virtual bool is_quadratic() const { return false; }
  /// Its sigma, or 0 if it has none.
  virtual double deviation() const { return 0; }
  /// The deviation, if it is white, normal and centred; else 0.
  virtual double white_deviation() const { return 0; }
  /// Empty for zero.
  virtual Eigen::VectorXd mean() const { return {}; }
};

/// The keys of a solver that assumes a noise. With `follows`, that is by default the true one.
std::vector<Key> assumed_noise_keys(bool follows);
/// `field` is that of y. Throws SettingError for a noise that cannot be scored.
std::unique_ptr<Likelihood> assumed_noise(const Settings& settings, Field field);
/// |residuals|^2 / 2
inline std::unique_ptr<Likelihood> least_squares(const Settings& settings) {
  return assumed_noise(settings.with("solver.noise", "gaussian").with("solver.sigma", 1.0),
                       Field::real);
}
/// What the file of solver.noise_model, or of noise.model, fixes.
Settings noise_model_facts(const Settings& files, const std::string& key);

/// exp(sin(2 pi row / period)) for these entries of y. Unless y is an image, each is a row.
Eigen::ArrayXd row_profile(const Settings& settings, double period, Range entries);

}  // namespace phaseline
