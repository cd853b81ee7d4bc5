// The two estimates that any denoiser must beat.
#include "solvers/dictionary/dictionary_solver.hpp"

namespace phaseline {
namespace {

class TrivialDenoiser : public Solver {
 public:
  explicit TrivialDenoiser(const Settings& settings)
      : Solver(settings), is_zero_(settings.text("solver.name") == "zero") {
    require_denoising(settings);
  }

  std::string objective() const override { return is_zero_ ? "none: x = 0" : "none: x = y"; }
  Demand demand() const override { return {.bytes = size().vectors(1, 0), .cost = size().N}; }
  std::unique_ptr<Iteration> start(const Observation& observation) const override {
    return answer_at_once(is_zero_ ? Vector(observation.y.space()) : observation.y.clone());
  }

 private:
  bool is_zero_;
};

}  // namespace

Component<Solver> zero_solver() {
  return {{"zero", "A baseline for denoising: the estimate 0."}, construct<TrivialDenoiser>};
}

Component<Solver> unchanged_solver() {
  return {{"unchanged", "A baseline for denoising: y itself."}, construct<TrivialDenoiser>};
}

}  // namespace phaseline
