#pragma once

#include "solvers/equilibrated_system.hpp"
#include "solvers/message_passing/denoiser.hpp"
#include "solvers/solver.hpp"

namespace phaseline {

/// The stall window of AMP and VAMP.
inline constexpr Index message_passing_patience = 100;
/// Between that of an easy recovery, about 50, and that of a stall, about 700.
inline constexpr double typical_iterations = 300;

/// What AMP and VAMP share: soft thresholding at alpha times the estimated noise.
class MessagePassing : public Solver {
 public:
  explicit MessagePassing(const Settings& settings);

  static std::vector<Key> keys();

  std::string objective() const override;
  std::optional<Coefficients> l1_limit() const override;

 protected:
  Coefficients coefficients() const { return coefficients_; }
  double alpha() const { return alpha_; }

  /// Constructs `Method<Denoiser>`, with the denoiser that suits the problem, from the observation
  /// with its rows equilibrated and from `arguments`.
  template <template <class> class Method>
  std::unique_ptr<Iteration> start_with_denoiser(const Observation& observation,
                                                 const auto&... arguments) const {
    const auto start = [&](const Observation& scaled) -> std::unique_ptr<Iteration> {
      if (has_anisotropic_noise_)
        return std::make_unique<Method<WhiteningDenoiser>>(scaled, arguments...);
      return with_l1(coefficients_, [&]<class L1>(L1) -> std::unique_ptr<Iteration> {
        return std::make_unique<Method<IsotropicDenoiser<L1>>>(scaled, arguments...);
      });
    };
    return start_on_equilibrated_rows(observation, size().A, start);
  }

 private:
  Coefficients coefficients_;
  /// The signal is complex and the matrix is real.
  bool has_anisotropic_noise_;
  bool is_minimax_;
  double alpha_;
};

}  // namespace phaseline
